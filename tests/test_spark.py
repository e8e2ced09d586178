"""Spark builds what DuckDB builds, from the same models, and sessrec trains on it."""

import os
import shutil

import duckdb
import pandas as pd
import pytest
from support import SHARED, edit, needs_shared, run, write_csv

import sessrec
from sessrec.simulated import simulate

pytestmark = pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
real = [needs_shared, pytest.mark.slow]
AWKWARD = "it's \\ ${env:HOME} `a` (b) [c]"


def small(folder):
    log, items = simulate(sessions=200, seed=2)
    log = pd.concat([log, log[:3]]).replace({"view image": AWKWARD.lower()}).rename(columns={"city": 'ci`ty ("x")'})
    (days := folder / "ws" / "days").mkdir(parents=True)
    write_csv(days / "1.csv", log[:900])
    write_csv(days / "2.csv", log[900:])
    options = {"columns": {"context": ['ci`ty ("x")', "filters"]}, "settings": {"history_lag_seconds": 60}}
    return days, options | {"items": write_csv(folder / "items.csv", items)}


LOGS = [
    small,
    pytest.param(
        lambda _: (SHARED / "trivago/log.csv.gz", {"items": SHARED / "trivago/item_metadata.csv.gz"}),
        marks=real,
        id="trivago",
    ),
    pytest.param(lambda _: (pd.read_parquet(SHARED / "globo/clicks.parquet")[:150_000], {}), marks=real, id="globo"),
    pytest.param(lambda _: (SHARED / "ebnerd/behaviors.parquet", {}), marks=real, id="ebnerd"),
]


def sorted_rows(db, relation, types):
    """Numbers with fractions come last, so that their last digits cannot change the order."""
    names = sorted(types, key=lambda name: types[name] == "DOUBLE")
    typed = (f'cast("{name}" as {types[name]})' + ("" if types[name] == "DOUBLE" else "::varchar") for name in names)
    return db.sql(f"select {', '.join(typed)} from {relation} order by all").df().set_axis(names, axis=1)


@pytest.mark.parametrize("given", LOGS)
def test_every_table_and_mart_is_the_same(given, tmp_path):
    log, options = given(tmp_path)
    workspace = tmp_path / "ws"
    sessrec.init(workspace, log, **options)
    # It is empty as shipped, and so would the candidates be.
    retrieved = workspace / "dbt_project/models/next_item/retrieved_items.sql"
    edit(retrieved, "    item_id\n", "    target_item_id as item_id\n")
    edit(retrieved, "where false", "where row_id % 7 = 0")
    run("dbt", "run", "--vars", "md5_keys: true", cwd=workspace)
    expected = (workspace / "sessrec.duckdb").rename(tmp_path / "sessrec.duckdb")
    quick = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SESSREC_SPARK_PARTITIONS": "2",
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dspark.sql.codegen.wholeStage=false",
    }
    run("dbt", "run", "--target", "spark", cwd=workspace, env=os.environ | quick)

    written = {folder.name for folder in (workspace / "spark").iterdir()} - {"_built", "raw_events", "raw_items"}
    assert written > {"subsessions", "subsession_events", "subsession_candidates", "next_items", "next_item_candidates"}
    with duckdb.connect(expected, read_only=True) as db:
        db.execute("set TimeZone = 'UTC'")
        for name in sorted(written):
            types = {row[0]: row[1] for row in db.sql(f"describe {name}").fetchall()}
            found = sorted_rows(db, f"'{workspace}/spark/{name}/*.parquet'", types)
            pd.testing.assert_frame_equal(found, sorted_rows(db, name, types), obj=name, rtol=1e-9, atol=2e-6)

    if given is small:
        trained = sessrec.train(workspace=workspace)
        # A stored session that is sent again must get the scores that it got in training, so the keys agree.
        scored = pd.read_parquet(trained.predictions).query("model == 'gbdt'")
        case = scored[scored["row_id"] == scored["row_id"].max()].sort_values("rank")
        rows = pd.concat(pd.read_csv(file, dtype=str) for file in sorted(log.iterdir())).drop_duplicates()
        rows = rows[
            (rows["session_id"] == case["session_id"].iloc[0]) & (rows["step"].astype(int) <= int(case["step"].iloc[0]))
        ].copy()
        rows.iloc[-1, rows.columns.get_loc("reference")] = None
        assert sessrec.predict(rows, workspace=workspace)["score"].tolist() == pytest.approx(case["score"].tolist())
