"""Train, evaluate and predict, as a user calls them."""

import json

import pandas as pd
import pytest
from support import built, edit, rows, run, write_csv

import sessrec
from sessrec import SessrecError

# Scores by every number that it is given, so that any skew in any feature shows in its scores.
SUM = """
import numpy as np
from models_py import Config, Reranker

class SumConfig(Config):
    power: float = 0.5

class Sum(Reranker):
    "Adds up all numbers."
    config_type = SumConfig

    def fit(self, train, validation):
        self.seen = len(train)

    def save(self, folder):
        (folder / "seen").write_text(str(self.seen))

    def score(self, batch):
        def total(part):
            return np.nansum(np.abs(batch.block(part).numbers(self.schema.names(part,
            "number"))) ** self.config.power, axis=2)
        return total("candidates") + (total("cases").sum(axis=1) + total("events").sum(axis=1))[:, None]
"""


@pytest.fixture
def own_model(workspace):
    (workspace / "models_py").mkdir()
    (workspace / "models_py" / "sum.py").write_text(SUM)
    return workspace


def blanked(log, workspace):
    """The sessions of the test cases, each up to its last click, whose item is taken out."""
    tested = {session for (session,) in rows(workspace, "select session_id from subsessions where split = 'test'")}
    sessions = log[log["session_id"].isin(tested)].copy()
    sessions.loc[sessions.groupby("session_id").tail(1).index, "reference"] = ""
    return sessions


def assert_predicts_what_was_evaluated(trained, log, workspace):
    predicted = sessrec.predict(blanked(log, workspace), trained, workspace=workspace)
    kept = pd.read_parquet(trained.predictions).query("model == @trained.model")
    both = predicted.merge(kept, on=["session_id", "step", "item_id"], validate="1:1")
    assert len(both) == len(predicted) > 100
    assert both["score_x"].tolist() == pytest.approx(both["score_y"].tolist(), rel=1e-6)
    assert both["rank_x"].tolist() == both["rank_y"].tolist()


def test_the_baselines_score_what_sql_says_they_should(store):
    result = sessrec.evaluate(sessrec.train(model="last", workspace=store), workspace=store)
    [(by_position, by_last, cases)] = rows(store, """
        with latest as (select subsession_key, arg_max(item_id, step_number) as item_id from subsession_events
        group by 1),
        placed as (select subsession_key, position as slot
        from latest join subsession_candidates using (subsession_key, item_id))
        select avg(1 / clicked_position),
            avg(1 / case when slot = clicked_position then 1 when slot > clicked_position then clicked_position + 1
            else clicked_position end),
            count(*)
        from subsessions left join placed using (subsession_key) where split = 'test'
    """)  # fmt: skip
    assert result["mrr"].to_dict() == pytest.approx({"last": by_last, "pos": by_position})
    assert result.loc["pos", "gain_low"] < by_last - by_position < result.loc["pos", "gain_high"]
    assert result.attrs["cases"] == cases


def test_what_is_evaluated_is_what_is_served(own_model, simulated):
    assert_predicts_what_was_evaluated(sessrec.train(model="sum", workspace=own_model), simulated[0], own_model)


def test_an_older_run_keeps_its_own_sql_and_history(own_model, simulated):
    trained = sessrec.train(model="sum", workspace=own_model)
    models = own_model / "dbt_project" / "models"
    edit(models / "marts" / "subsession_candidates.sql", "candidates.price,", "candidates.price * 2 as price,")
    edit(models / "history" / "item_view_history.sql", "1 as views", "7 as views")
    sessrec.build(own_model)
    assert_predicts_what_was_evaluated(trained, simulated[0], own_model)

    write_csv(own_model / "log.csv", simulated[0].rename(columns={"reference": "sku"}))
    edit(own_model / "dbt_project.yml", "item: reference", "item: sku")
    sessrec.build(own_model)
    with pytest.raises(SessrecError, match="history that this run needs is gone"):
        sessrec.predict(blanked(simulated[0], own_model), trained, workspace=own_model)


def test_evaluate_follows_a_growing_log_from_the_runs_own_cutoff(own_model, simulated):
    trained = sessrec.train(model="sum", workspace=own_model)
    refitted = sessrec.train(model="sum", refit=True, workspace=own_model)
    assert (trained.folder / "model" / "seen").read_text() == str(trained.cases["train"])
    assert (refitted.folder / "model" / "seen").read_text() == str(sum(trained.cases.values()))
    log = simulated[0]
    later = log.assign(session_id=log["session_id"] + "b", timestamp=log["timestamp"] + 10**6)
    write_csv(own_model / "log.csv", pd.concat([log, later]))
    sessrec.build(own_model)
    assert sessrec.evaluate(trained, workspace=own_model).attrs["cases"] == trained.cases["test"] + sum(
        trained.cases.values()
    )
    assert sessrec.evaluate(refitted, workspace=own_model).loc["sum", "mrr"] == pytest.approx(
        trained.metrics["test"]["mrr"]
    )


@pytest.mark.parametrize("kind", ["view", "table", "query"])
def test_any_table_with_the_key_can_be_trained_on(own_model, simulated, kind):
    query = f"select *{', total_steps * 2 as twice' * (kind != 'table')} from subsessions where device = 'mobile'"
    if kind != "query":
        sessrec.sql(f"create {kind} Mobile as {query}", workspace=own_model)
    trained = sessrec.train(query if kind == "query" else "Mobile", "sum", workspace=own_model)
    assert [(sum(trained.cases.values()),)] == rows(own_model, f"select count(*) from ({query})")
    assert ("twice" in (trained.folder / "encoders.json").read_text()) == (kind != "table")
    sessions = blanked(simulated[0], own_model)
    assert_predicts_what_was_evaluated(trained, simulated[0].query("device == 'mobile'"), own_model)
    assert set(sessrec.predict(sessions, workspace=own_model)["session_id"]) == set(sessions["session_id"])


def test_a_test_file_feeds_no_history_and_keeps_its_own_sessions(simulated, tmp_path):
    log = simulated[0]
    workspace = built(tmp_path / "ws", log, test=log.assign(timestamp=log["timestamp"] - 10**7))
    [(clicks, test, views)] = rows(workspace, """
        select count(*), count(*) filter (split = 'test'), max(global_views) filter (split = 'test')
        from subsessions join subsession_candidates using (subsession_key) where position = 1
    """)  # fmt: skip
    assert (clicks, test, views) == (2 * (log["action"] == "click").sum(), clicks / 2, 0)
    assert rows(workspace, "select count(*) from list_history") == [(test,)]
    trained = sessrec.train(model="pos", refit=True, workspace=workspace)
    assert trained.cases["train"] + trained.cases["validation"] == test


def test_the_command_line(workspace, simulated):
    trained = json.loads(run("sessrec", "train", "--model", "last", "--name", "first", "--json", cwd=workspace).stdout)
    run("sessrec", "train", "--model", "pos", cwd=workspace / "dbt_project")
    evaluated = json.loads(run("sessrec", "evaluate", "first", "--json", cwd=workspace).stdout)
    assert (trained["split"], evaluated["split"], evaluated["run"]) == ("validation", "test", trained["run"])
    assert evaluated.keys() >= {"model", "table", "cases", "metrics", "seconds"}
    assert "-pos-" in run("sessrec", "evaluate", cwd=workspace).stderr

    new = {
        "User_ID": "u",
        "Session ID": "007",
        "timestamp": "2030-01-01 10:00",
        "step": 1,
        "action": "Click",
        "reference": "",
    }
    new |= {"city": "new", "device": "watch", "filters": "", "shown": "0002|=1+1|-ab", "prices": "1,5|2|3"}
    write_csv(workspace / "new.csv", [new], sep=";")
    run("sessrec", "predict", "new.csv", "--top", "2", "-o", "out.csv", cwd=workspace)
    assert (
        workspace / "out.csv"
    ).read_text() == "session_id,step,rank,item_id,score\n007,1,1,0002,0.0\n007,1,2,'=1+1,0.0\n"
    run("sessrec", "predict", "new.csv", "--format", "rsc19", "-o", "out.parquet", cwd=workspace)
    expected = {"user_id": "u", "session_id": "007", "timestamp": new["timestamp"], "step": "1"}
    assert pd.read_parquet(workspace / "out.parquet").to_dict("records") == [
        expected | {"item_recommendations": "0002 =1+1 -ab"}
    ]

    query = (
        "select value from runs join run_metrics using (run) where name = 'first' and split = 'test' and metric = 'mrr'"
    )
    assert rows(workspace, query) == [(pytest.approx(evaluated["metrics"]["mrr"]),)]
    shell = run(
        "sessrec",
        "sql",
        cwd=workspace,
        input="select count(distinct run)\nas kept from run_predictions;\nselect 41 + 1;",
    )
    assert shell.stdout.split() == ["kept", "2", "(41", "+", "1)", "42"]
