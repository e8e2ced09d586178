"""However a log arrives, `dbt run` leaves the rows of a full build, and updates in place where it can."""

import json
import os
import random
import shutil

import duckdb
import pandas as pd
import pytest
from support import built, edit, run, slow_but, write_csv

from sessrec.simulated import simulate

SEEDS = range(int(os.environ.get("SESSREC_TEST_SEEDS", 1)))


def slot_rows(log):
    lists = log[log["action"] == "click"].assign(item_id=log["shown"].str.split("|"), request_id=log["step"])
    slots = lists.explode("item_id").assign(position=lambda rows: rows.groupby(level=0).cumcount())
    slots["clicked"] = (slots["item_id"] == slots["reference"]).astype(int)
    return slots[["user_id", "session_id", "timestamp", "request_id", "position", "item_id", "clicked"]]


SHAPES = {
    "clicks": lambda log: log,
    "slots": slot_rows,
    "sessions cut by gaps": lambda log: log.query("action.str.startswith('view')")[
        ["user_id", "timestamp", "reference"]
    ],
    "no times": lambda log: log.query("action.str.startswith('view')")[["session_id", "reference"]],
}


def cut(log, count, chance):
    """By time, so sessions span files. Some rows come in a later file than their own, and some come twice."""
    log = log.sort_values("timestamp", kind="stable") if "timestamp" in log else log
    cuts = sorted(chance.sample(range(len(log) // 2, len(log)), count - 1))
    own = pd.Series(range(len(log))).map(lambda row: sum(row >= each for each in cuts)).to_numpy()
    late = [chance.random() < 0.03 and row > len(log) / 3 for row in range(len(log))]
    again = pd.Series([chance.random() < 0.01 for _ in late]).to_numpy()
    return [log[((own + late).clip(max=count - 1) == part) | (again & (own == part - 1))] for part in range(count)]


def build(workspace, *arguments):
    """What dbt did to each table."""
    run("dbt", "run", *arguments, cwd=workspace)
    results = json.loads((workspace / "target" / "run_results.json").read_text())["results"]
    work = {each["unique_id"].split(".")[-1]: each["message"] for each in results}
    return {name: done for name, done in work.items() if done in ("BUILT", "UPDATED", "UNCHANGED")}


def assert_each_table_is_what_its_sql_gives(workspace):
    with duckdb.connect(workspace / "sessrec.duckdb", read_only=True) as db:
        db.execute("set TimeZone = 'UTC'")
        tables = db.sql("select name, code from sessrec_models where is_current and not is_view and 'raw' not in tags")
        for name, code in tables.fetchall():
            assert_same_rows(db, f"from {name}", code)


def assert_same_rows(db, first, second):
    for one, other in ((first, second), (second, first)):
        assert db.sql(f"from ({one}\n) except all from ({other}\n)").limit(3).fetchall() == [], first


def assert_equals_a_full_build(workspace):
    shutil.copyfile(workspace / "sessrec.duckdb", workspace / "updated.duckdb")
    assert set(build(workspace, "--full-refresh").values()) == {"BUILT"}
    with duckdb.connect(workspace / "sessrec.duckdb", read_only=True) as db:
        db.execute(f"attach '{workspace}/updated.duckdb' (read_only)")
        assert_same_rows(db, "select rowid, * from raw_events", "select rowid, * from updated.raw_events")
        assert_same_rows(
            db, *(f"select name, stamp from {each}.sessrec_models where is_current" for each in ("main", "updated"))
        )
        for (name,) in db.sql("select name from sessrec_models where is_current and not is_view").fetchall():
            assert_same_rows(db, f"from {name}", f"from updated.{name}")


def start(tmp_path, log, files, seed, **options):
    parts = cut(log, files, random.Random(seed))
    (tmp_path / "days").mkdir()
    write_csv(tmp_path / "days" / "0.csv", parts[0])
    return built(tmp_path / "ws", tmp_path / "days", **options), parts[1:]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", slow_but(SHAPES, "clicks", "sessions cut by gaps"))
def test_new_files_are_added_in_place(shape, seed, tmp_path):
    log = SHAPES[shape](simulate(sessions=150, seed=seed)[0])
    settings = {"history_lag_seconds": 600 * (seed % 2), "session_cap_events": 12, "session_gap_seconds": 60}
    workspace, parts = start(tmp_path, log, 3, seed, settings=settings)
    for number, part in enumerate(parts, 1):
        with write_csv(tmp_path / "days" / f"{number}.csv", part).open("a") as file:
            file.write("too," * 20 + "many\n")
        work = build(workspace)
        assert {work[name] for name in ("raw_events", "stg_events", "item_touch_history", "int_slot_history")} == {
            "UPDATED"
        }
        assert_each_table_is_what_its_sql_gives(workspace)
    if shape == "clicks":
        assert_equals_a_full_build(workspace)


def test_what_cannot_be_updated_is_rebuilt(tmp_path):
    workspace, parts = start(tmp_path, simulate(sessions=100, seed=5)[0], 4, 5)
    days, models = tmp_path / "days", workspace / "dbt_project" / "models"

    def work_on(*names, selection=()):
        work = build(workspace, *selection)
        if not selection:
            assert_each_table_is_what_its_sql_gives(workspace)
        return [work[name] for name in names]

    # A file that is delivered twice, beside an edit that reaches across sessions.
    shutil.copyfile(days / "0.csv", days / "1.csv")
    edit(
        models / "intermediate" / "int_cases.sql", "    lists.list_length,", "lists.list_length, count(*) over () as n,"
    )
    assert work_on("rejected_rows", "int_cases", "user_click_history", "item_attributes") == [
        "UPDATED", "BUILT", "BUILT", "UNCHANGED"
    ]  # fmt: skip

    # A build that stops half way, and another file before the next.
    write_csv(days / "2.csv", parts[0])
    assert work_on("stg_events", selection=("--select", "+stg_events")) == ["UPDATED"]
    write_csv(days / "3.csv", parts[1])
    assert work_on("stg_events", "stg_lists", "int_steps") == ["UPDATED", "BUILT", "BUILT"]

    write_csv(days / "4.csv", parts[2])
    edit(workspace / "dbt_project.yml", "history_lag_seconds: 0", "history_lag_seconds: 3600")
    assert work_on("int_steps", "stg_lists", "int_slot_history") == ["UPDATED", "BUILT", "BUILT"]

    # A file that is changed, keeping its size and its time.
    before = (days / "2.csv").stat()
    edit(days / "2.csv", "city A", "city Z")
    os.utime(days / "2.csv", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert work_on("raw_events", selection=("--select", "raw_events")) == ["BUILT"]

    (days / "3.csv").unlink()
    assert work_on("raw_events", "stg_events") == ["BUILT", "BUILT"]

    with duckdb.connect(workspace / "sessrec.duckdb") as db:
        db.execute("create macro doubled(x) as 2 * x")
    assert work_on("raw_events", selection=("--select", "raw_events")) == ["BUILT"]
