"""Every learning model must find a planted pattern, and score a list the same wherever it meets it."""

import os
import random

import numpy as np
import pandas as pd
import pytest
from support import built, run

import sessrec
from sessrec import SessrecError

SETTINGS = {
    "gbdt": {},
    "m1": {"list_units": 24, "step_units": 8, "joint_units": 32, "learning_rate": 0.02, "batch_size": 32, "epochs": 6},
    "set-transformer": {"width": 16, "learning_rate": 0.01, "batch_size": 16, "epochs": 4},
}


def cheapest_is_clicked(sessions, longest, seed=0):
    chance, events = random.Random(seed), []
    for session in range(sessions):
        shown = [f"i{i}" for i in chance.sample(range(1000), chance.randint(max(3, longest - 1), longest))]
        prices = [chance.randint(50, 99) for _ in shown]
        prices[clicked := chance.randrange(len(shown))] = 10
        about = {"session_id": f"{seed}-{session}", "timestamp": 1_700_000_000 + session}
        events += [about | {"action": "view", "item_id": f"i{chance.randrange(1000)}"} for _ in range(session % 12)]
        events.append(about | {"action": "click", "item_id": shown[clicked], "shown": shown, "prices": prices})
    return pd.DataFrame(events)


def unlabelled(log):
    return log.assign(item_id=log["item_id"].mask(log["action"] == "click"))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    log = cheapest_is_clicked(1200, longest=4)
    workspace = built(tmp_path_factory.mktemp("planted") / "ws", log)
    runs = {
        model: sessrec.train(model=model, settings=settings, workspace=workspace)
        for model, settings in SETTINGS.items()
    }
    runs["blend"] = sessrec.train(model="blend", workspace=workspace)
    return workspace, log, runs


@pytest.mark.parametrize("model", [*SETTINGS, "blend"])
def test_it_learns_the_pattern_and_gives_probabilities(planted, model):
    workspace, _, runs = planted
    result = sessrec.evaluate(runs[model], workspace=workspace)
    assert result.loc[model, "mrr"] > 0.9 > 0.7 > result.loc["pos", "mrr"]
    assert result.loc["pos", "gain_low"] > 0
    totals = pd.read_parquet(runs[model].predictions).query("model == @model").groupby("subsession_key")["score"].sum()
    assert totals.to_numpy() == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("model", [*SETTINGS, "blend"])
def test_a_reloaded_model_repeats_its_scores_whatever_else_is_in_the_batch(planted, model):
    workspace, log, runs = planted
    kept = (
        pd.read_parquet(runs[model].predictions).query("model == @model and session_id == '0-1190'").sort_values("rank")
    )
    long_list = cheapest_is_clicked(1, longest=600, seed=1)
    scored = sessrec.predict(
        unlabelled(pd.concat([log.query("session_id == '0-1190'"), long_list])), runs[model], workspace=workspace
    )
    assert scored.query("session_id == '0-1190'")["score"].tolist() == pytest.approx(kept["score"].tolist(), abs=1e-5)
    ranked, [shown] = scored.query("session_id == '1-0'")["item_id"].tolist(), long_list["shown"]
    assert sorted(ranked) == sorted(shown)
    if model == "m1":  # its output is as wide as the longest training list
        assert ranked[4:] == shown[4:]


@pytest.mark.parametrize("model", ["gbdt", "m1"])
def test_the_reason_given_is_the_planted_one(planted, model):
    workspace, log, runs = planted
    best = sessrec.predict(unlabelled(log.tail(60)), runs[model], top=1, explain=True, workspace=workspace)
    assert best["reasons"].str.match(r"price\w* \+").all()


def test_a_seed_repeats_a_run_and_test_labels_play_no_part(planted, tmp_path):
    _, log, runs = planted
    is_late_click = (log["action"] == "click") & (log["timestamp"] >= 1_700_001_080)
    changed = built(tmp_path / "ws", log.assign(item_id=log["item_id"].mask(is_late_click, log["shown"].str[0])))
    again = sessrec.train(model="gbdt", workspace=changed)
    assert again.metrics["validation"] == runs["gbdt"].metrics["validation"]
    assert again.metrics["test"]["mrr"] < 0.8


def test_a_refit_runs_for_as_long_as_validation_chose(planted):
    workspace, _, runs = planted
    refitted = sessrec.train(model="gbdt", refit=True, workspace=workspace)
    assert refitted.config["rounds"] == 1 + np.argmin([entry["validation_loss"] for entry in runs["gbdt"].history])
    with pytest.raises(SessrecError, match="cannot be combined"):
        sessrec.train(model="blend", settings={"runs": [refitted.id, runs["m1"].id]}, workspace=workspace)


def test_jax_needs_neither_tensorflow_nor_dbt_and_reads_tensorflows_runs(planted):
    workspace, log, runs = planted
    unlabelled(log.tail(30)).to_parquet(workspace / "new.parquet")
    script = f"""
import sys
sys.modules.update(tensorflow=None, dbt=None)
import sessrec
run = sessrec.train(model="set-transformer", settings={SETTINGS["set-transformer"]})
assert run.metrics["test"]["mrr"] > 0.9 and run.device.endswith("(jax)")
sessrec.predict("new.parquet", "{runs["m1"].id}", output="jax.parquet")
"""
    run("python", "-c", script, cwd=workspace, env=os.environ | {"KERAS_BACKEND": "jax"})
    expected = sessrec.predict(workspace / "new.parquet", runs["m1"], workspace=workspace)
    assert pd.read_parquet(workspace / "jax.parquet")["score"].tolist() == pytest.approx(
        expected["score"].tolist(), abs=1e-4
    )


def test_your_own_systems_predictions_are_a_baseline(planted):
    workspace, _, runs = planted
    slots = pd.read_parquet(runs["gbdt"].predictions).query("model == 'gbdt'")
    second = slots.assign(score=np.where(slots["is_clicked"], 1, np.where(slots["rank"] == 3, 2, 0)))
    second = second[["session_id", "step", "item_id", "score"]]
    assert sessrec.evaluate(runs["gbdt"], baseline=second, workspace=workspace).loc["yours", "mrr"] == 0.5
    with pytest.raises(SessrecError, match="ranks none of the test cases"):
        sessrec.evaluate(runs["gbdt"], baseline=second.assign(step="0"), workspace=workspace)
