"""Bad input gets one message, and costs nothing that was there before."""

import subprocess
import sys
import time

import pandas as pd
import pytest
from support import BIN, built, edit, rows, run, write_csv

import sessrec
from sessrec import SessrecError

EVENT = {"session_id": "s", "timestamp": 1, "action": "click", "item_id": "a", "shown": "a|b"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("init new absent.csv", "There is no file"),
        ("init . log.csv", "already holds a workspace"),
        ("init new log.csv --column session=visit", "log.csv has no column visit. Found: user_id, session_id"),
        ("init new log.csv --column sesion=x", "There is no role sesion"),
        ("init new log.csv --set lag=1", "There is no setting lag"),
        ("init new log.csv --set test_share=2", "test_share is 2"),
        ("train --table absent --model pos", "There is no table absent"),
        ("train --table stg_events --model pos", "no subsession_key column"),
        ("train --model absent", "There is no model absent. Choose from:"),
        ("train --model pos --set depth=3", "pos has no setting depth"),
        ("train --model pos --set without=colour", "There is no feature or group colour"),
        ("evaluate absent", "run"),
        ("predict log.csv -o out.xlsx", "must end in .csv or .parquet"),
        ("sql selec", "syntax error"),
    ],
)
def test_one_message_and_a_failing_status(store, arguments, message):
    failed = run("sessrec", *arguments.split(), cwd=store, ok=False)
    assert failed.stderr.count("Error:") in (1, 2)  # DuckDB's own messages start with their kind
    assert message in failed.stderr
    assert not (store / "new").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("session_id,item_id\n", "is empty"),
        ("visit,sku,ts\n1,2,3\n", "no session column. Found: visit, sku, ts.\nName it with: --column session=visit"),
        ("session_id,sku,product_id\n1,2,3\n", "both sku and product_id could be the item column"),
        ("session_id,item_id,logged_date\n1,2,2024-01-01\n", "--column time=logged_date"),
        ("session_id,item_id,time\n1,2,01/02/2024\n", "Set date_order"),
        ("session_id,item_id,time\n" + "1,2,noon\n" * 5 + "1,2,7\n", r"5 are malformed \(mostly: unreadable time\)"),
        ("session_id,item_id,shown\n1,0," + "|".join(map(str, range(1001))), "1001 items, past the limit of 1000"),
        ("session_id,item_id\n1," + "x" * 20_000, "past the limit of 10000"),
        ("session_id,item_id\n1," + "x" * 3_000_000, "line past the limit"),
        ('session_id,item_id,shown,prices\n1,a,a|b,"1,234|5"\n', "Set decimal_mark"),
        ("session_id,item_id\n1,caf\xe9\n", "--encoding latin-1"),
    ],
    ids=lambda value: value[:30],
)
def test_a_log_that_cannot_be_trusted_is_refused(tmp_path, text, message):
    (tmp_path / "log.csv").write_bytes(text.encode("latin-1"))
    with pytest.raises(SessrecError, match=message):
        sessrec.init(tmp_path / "ws", tmp_path / "log.csv")
    assert not (tmp_path / "ws").exists()


def test_a_session_past_the_limit(tmp_path):
    with pytest.raises(SessrecError, match="Session s is past the limit of 1000000 events"):
        sessrec.init(tmp_path, pd.DataFrame({"session_id": "s", "item_id": range(1_000_001)}))


def test_too_few_clicks(tmp_path):
    sessrec.init(tmp_path, pd.DataFrame([EVENT]))
    with pytest.raises(SessrecError, match="Build it with: dbt run"):
        sessrec.train(model="pos", workspace=tmp_path)
    sessrec.build(tmp_path)
    with pytest.raises(SessrecError, match="too few clicks to split: 1 train, 0 validation"):
        sessrec.train(model="pos", workspace=tmp_path)


def test_predict_names_what_its_file_lacks(store, simulated):
    trained = sessrec.train(model="pos", workspace=store)
    log = simulated[0]
    for frame, message in [
        (log, "nothing to predict"),
        (log.drop(columns="prices"), "has no column prices"),
        (log.assign(shown=log["shown"].str.replace("|", ",")), "separated by ','"),
    ]:
        with pytest.raises(SessrecError, match=message):
            sessrec.predict(frame, trained, workspace=store)


def test_a_locked_database(workspace):
    hold = "import duckdb; db = duckdb.connect('sessrec.duckdb'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", hold], cwd=workspace, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        for command in (["build"], ["train", "--model", "pos"], ["sql", "select 1"]):
            assert (
                f"locked by another process (PID {holder.pid})"
                in run("sessrec", *command, cwd=workspace, ok=False).stderr
            )
        holder.communicate(b"\n")


def test_an_open_shell_does_not_block_a_build(workspace):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "sessrec", "sql"], cwd=workspace, **pipes) as shell:
        print("select count(*) as cases from subsessions;", file=shell.stdin, flush=True)
        assert shell.stdout.readline().strip() == "cases"
        run("dbt", "run", "-s", "subsessions", cwd=workspace)
        shell.communicate("")


def test_a_failed_build_leaves_tables_and_runs_usable_or_says_that_they_are_mixed(workspace, simulated):
    trained = sessrec.train(model="pos", workspace=workspace)
    edit(workspace / "dbt_project/models/intermediate/int_slot_history.sql", "slots.price,", "slots.prise,")
    run("dbt", "run", cwd=workspace, ok=False)  # the same log, so what was rebuilt is what was there
    assert sessrec.train(model="pos", workspace=workspace).cases == trained.cases

    write_csv(workspace / "log.csv", simulated[0].head(1000))
    assert "prise" in run("sessrec", "build", cwd=workspace, ok=False).stderr
    assert sessrec.train(model="pos", workspace=workspace).cases == trained.cases

    run("dbt", "run", cwd=workspace, ok=False)
    with pytest.raises(SessrecError, match="two different builds"):
        sessrec.train(model="pos", workspace=workspace)
    assert sessrec.evaluate(trained, workspace=workspace).attrs["cases"] == trained.cases["test"]


def test_a_killed_build_changes_nothing(workspace, simulated):
    before = rows(workspace, "select count(*) from raw_events")
    write_csv(workspace / "log.csv", simulated[0].head(1000))
    with subprocess.Popen([BIN / "sessrec", "build"], cwd=workspace, stderr=subprocess.PIPE, text=True) as build:
        while "stg_events" not in build.stderr.readline():
            assert build.poll() is None
        build.terminate()
    assert rows(workspace, "select count(*) from raw_events") == before


def test_a_killed_training_leaves_no_run(workspace):
    (workspace / "models_py").mkdir()
    (workspace / "models_py/slow.py").write_text(
        "import time\nfrom models_py.pos import Position\n"
        "class Slow(Position):\n    def save(self, folder):\n        open('saving', 'w').close()\n        "
        "time.sleep(60)\n"
    )
    with subprocess.Popen([BIN / "sessrec", "train", "--model", "slow"], cwd=workspace) as training:
        while not (workspace / "saving").exists() and training.poll() is None:
            time.sleep(0.05)
        training.kill()
    assert (workspace / "saving").exists()
    assert "no runs yet" in run("sessrec", "evaluate", cwd=workspace, ok=False).stderr


def test_a_join_that_multiplies_rows_is_caught(workspace):
    edit(
        workspace / "dbt_project/models/marts/subsession_candidates.sql",
        "from candidates",
        "from candidates cross join range(2)",
    )
    run("dbt", "run", "-s", "subsession_candidates", cwd=workspace)
    with pytest.raises(SessrecError, match="join that matches several rows"):
        sessrec.train(model="pos", workspace=workspace)


def test_a_bot_is_capped_and_shown_in_the_profile(tmp_path):
    bot = [EVENT | {"session_id": "bot", "timestamp": second} for second in range(1000)]
    workspace = built(tmp_path, pd.DataFrame([*bot, EVENT | {"timestamp": 5000}]))
    assert rows(workspace, "select value from log_profile where measure like '%cap'") == [("800 in 1 sessions",)]
    assert rows(workspace, "select count(*) from subsessions where split != 'unused'") == [(201,)]
    assert rows(workspace, "select max(global_views), max(global_clicks) from subsession_candidates") == [(200, 200)]


def test_a_full_spill_folder_is_named(workspace, monkeypatch):
    (workspace / "dbt_project/models/marts/large.sql").write_text(
        "{{ config(materialized='table') }} select hash(range) as key from range(20000000) order by key"
    )
    edit(workspace / "profiles.yml", "        TimeZone", "        max_temp_directory_size: 1MB\n        TimeZone")
    monkeypatch.setenv("SESSREC_MEMORY_LIMIT", "100MB")
    with pytest.raises(SessrecError, match=r"spills to is full.*SESSREC_SPILL_FOLDER"):
        sessrec.build(workspace)
