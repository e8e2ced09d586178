"""Studies, on a model whose best settings are known."""

import json
import os
import random
import shlex
import socket
import subprocess
import time

import pytest
from support import BIN, built, edit, rows, run

import sessrec
from models_py import Choice, Range
from sessrec import SessrecError
from sessrec.registry import find_model
from sessrec.tuning.search import Search
from sessrec.tuning.space import Cube
from sessrec.tuning.study import Budget, Subject

# It keeps the order shown, which is good, with noise that grows with the distance from x = 0.7.
HILL = """
import os, time
import numpy as np
from models_py import Choice, Config, Range, Reranker

class HillConfig(Config, frozen=True):
    x: float = 0.1
    deep: bool = False
    depth: int = 1
    fate: str = "fine"
    space = {"x": Range(0.0, 1.0), "deep": Choice(), "depth": Range(1, 5, when=("deep",))}

class Hill(Reranker):
    config_type, parts = HillConfig, ()

    def fit(self, train, validation):
        print("noise on standard output")
        with open("fits", "a") as file:
            print(self.config.x, self.seed, file=file)
        if self.config.fate == "killed":
            os.kill(os.getpid(), 9)
        self.note({"epoch": 1, "validation_loss": np.nan if self.config.fate == "diverged" else 1}, aloud=False)

    def score(self, batch):
        noise = np.random.default_rng(self.seed).normal(size=batch.candidates.mask.shape)
        return 60 * abs(self.config.x - 0.7) * noise - np.arange(noise.shape[1])
"""


@pytest.fixture
def hill(workspace, monkeypatch):
    (workspace / "models_py").mkdir()
    (workspace / "models_py" / "hill.py").write_text(HILL)
    monkeypatch.chdir(workspace)
    return workspace


def summary(trials):
    return trials[["phase", "state", "score", "seed", "settings"]].to_dict("records")


def simulate(folder, method, budget, score, cases=100):
    """A whole study of gbdt's settings, with a formula in the place of training."""
    cube = Cube.of("gbdt", find_model("gbdt", None), {}, {})
    subject = Subject(model="gbdt", table="", data="", settings={}, space={}, method=method, seed=0)
    search = Search(folder, subject, cube, budget, cases)
    while trial := search.ask():
        search.tell(trial.model_copy(update={"state": "complete", "score": score(trial)}))
    return search


@pytest.mark.parametrize("method", ["fast", "thesis"])
def test_a_search_climbs(method, tmp_path):
    budget = Budget(trials=14, seconds=None, random_trials=8, top=(), reruns=0)
    search = simulate(tmp_path, method, budget, lambda trial: 1 - (trial.settings["feature_share"] - 0.9) ** 2)
    scores = [trial.score for trial in search.finished]
    assert search.finished[8].phase == "bayesian"
    assert sum(scores[8:]) / len(scores[8:]) > sum(scores[:8]) / 8
    assert search.best[0][0]["feature_share"] == pytest.approx(0.9, abs=0.05)


def test_the_top_phase_picks_by_the_mean_of_new_seeds(tmp_path):
    def score(trial):
        """Many leaves are lucky on the first seed, and few are good."""
        return trial.settings["leaves"] if trial.seed == 0 else 1 / trial.settings["leaves"]

    search = simulate(
        tmp_path, "thesis", Budget(trials=30, seconds=None, random_trials=30, top=(20, 10), reruns=5), score
    )
    leaves = sorted(trial.settings["leaves"] for trial in search.finished[:30])
    assert [trial.phase for trial in search.finished] == ["random"] * 30 + ["top"] * 150
    assert (search.best[0][0]["leaves"], len(search.best[0][1])) == (leaves[10], 10)


def test_a_point_and_its_settings_lead_to_each_other():
    cube = Cube.of("m1", find_model("m1", None), {"step_codes": False}, {"list_units": "20..30", "activation": "relu"})
    for seed in range(200):
        values = cube.values(cube.random(random.Random(seed)))
        assert cube.values(cube.defaults() | cube.point(values)) == values
        assert 20 <= values["list_units"] <= 30
        assert not {"attention", "attention_width", "action_width"} & {*values}
        assert ("middle_dropout" in values) == bool(values["joint_units"] and values["middle_units"])


def test_a_killed_study_resumes_as_if_never_stopped(hill):
    command = ["sessrec", "tune", "--model", "hill", "--trials", "14", "--json"]
    process = subprocess.Popen([BIN / command[0], *command[1:]], stderr=subprocess.DEVNULL)
    while not (hill / "studies/hill/trial-00003.json").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.kill()
    process.wait()
    before = {file: file.read_bytes() for file in hill.glob("studies/hill/trial-*")}
    told = json.loads(run(*command, cwd=hill).stdout.splitlines()[-1])
    assert all(file.read_bytes() == content for file, content in before.items())
    assert len((hill / "fits").read_text().splitlines()) <= 14 + 6 + 1 + 1  # with the run, and the trial that was cut

    resumed, whole = (sessrec.tune(model="hill", trials=14, name=name) for name in ("hill", "whole"))
    assert summary(resumed.trials) == summary(whole.trials)
    assert resumed.run.id == told["run"]
    assert resumed.run.metrics["validation"]["mrr"] > resumed.trials["score"][0] + 0.05
    assert rows(hill, "select count(*), max(settings->>'x') is not null from trials where study = 'hill'") == [
        (20, True)
    ]
    again = run(*shlex.split(told["command"]), "--json", cwd=hill).stdout.splitlines()[-1]
    assert json.loads(again)["metrics"] == told["metrics"]

    from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

    events = EventAccumulator(str(hill / "studies/hill/tensorboard/00000")).Reload()
    assert events.Tensors("validation_mrr")[0].tensor_proto.float_val == pytest.approx([resumed.trials["score"][0]])
    assert "hparams" in events.ActivePlugins()

    with pytest.raises(SessrecError, match="the search space changed"):
        sessrec.tune(model="hill", space={"x": "0.2..0.4"})
    edit(hill / "dbt_project.yml", "steps_per_case: 25", "steps_per_case: 5")
    run("dbt", "run", "-s", "int_case_steps+", cwd=hill)
    with pytest.raises(SessrecError, match="the log or its SQL changed"):
        sessrec.tune(model="hill")


def test_a_trial_that_diverges_or_is_killed_fails_alone(hill):
    space = {"fate": Choice(("killed", "diverged", "fine"))}
    tuned = sessrec.tune(model="hill", settings={"x": 0.7, "deep": False}, space=space, trials=9, top=[])
    outcomes = {trial.settings["fate"]: (trial.state, str(trial.error)[:16]) for trial in tuned.trials.itertuples()}
    assert (outcomes["killed"], outcomes["diverged"]) == (("failed", "Its process died"), ("failed", "It diverged."))
    assert (len(tuned.trials), tuned.run.config["fate"]) == (3, "fine")


def test_a_hopeless_trial_stops_on_its_sample(tmp_path):
    from sessrec.tasks import Job, Trainer
    from sessrec.tuning.trying import attempt

    kind, shares = find_model("gbdt", None), []
    job = Job(None, {}, "", "gbdt", kind, kind.config_type(), 0, tmp_path)
    trainer = Trainer(90_000, None, lambda model, share: shares.append(share) or 1 - model.config.feature_share)
    cube = Cube.of("gbdt", kind, {}, {"feature_share": Range(0.1, 1.0)})
    subject = Subject(model="gbdt", table="", data="", settings={}, space={}, method="fast", seed=0)
    search = Search(
        tmp_path, subject, cube, Budget(trials=20, seconds=None, random_trials=20, top=(), reruns=0), 90_000
    )
    while trial := search.ask():
        search.tell(attempt(job, trainer, trial).model_copy(update={"seconds": 60}))
    assert shares[:3] == [1 / 9, 1 / 3, 1]
    stopped = [trial for trial in search.finished if trial.state == "stopped"]
    assert shares.count(1) == 20 - len(stopped) < 20
    assert max(trial.sample_scores[0] for trial in stopped) < search.best[0][1][0]


@pytest.mark.parametrize("model", ["gbdt", "v-sknn"])
def test_the_test_labels_play_no_part(store, simulated, tmp_path_factory, model):
    changed = tmp_path_factory.getbasetemp() / "changed-labels"
    if not changed.exists():
        log = simulated[0].copy()
        [(cutoff,)] = rows(
            store,
            "select epoch(greatest(a.validation_until, b.validation_until)) from split_cutoffs a, next_item_cutoffs b",
        )
        is_late = (log["timestamp"] > cutoff) & (log["action"] == "click")
        log["reference"] = log["reference"].mask(is_late, log["shown"].str.split("|").str[-1])
        log.to_csv(changed.with_suffix(".csv"), index=False)
        built(changed, changed.with_suffix(".csv"), items=store / "items.csv")
    first, second = (
        sessrec.tune(model=model, trials=3, top=[2], reruns=1, workspace=each) for each in (store, changed)
    )
    assert summary(first.trials) == summary(second.trials)
    assert first.run.metrics["test"] != second.run.metrics["test"]


def test_two_workers_share_a_study_on_loopback(hill):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = {"KERASTUNER_ORACLE_IP": "127.0.0.1", "KERASTUNER_ORACLE_PORT": str(free.getsockname()[1])}
    both = (
        "open(f'{os.getpid()}.pid', 'w')\n        while sum(name.endswith('.pid') for name in os.listdir()) < 2: "
        "time.sleep(0.1)"
    )
    edit(hill / "models_py/hill.py", 'print("noise on standard output")', both)
    command = [BIN / "sessrec", "tune", "--model", "hill", "--trials", "12", "--top", "2", "--reruns", "1"]
    processes = [
        subprocess.Popen(
            command, env=os.environ | address | {"KERASTUNER_TUNER_ID": name}, stderr=subprocess.PIPE, text=True
        )
        for name in ("chief", "tuner0", "tuner1")
    ]
    try:
        logs = [process.communicate(timeout=180)[1] for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0, 0], logs
    counts = [log.count(": complete.") for log in logs[1:]]
    assert min(counts) > 0
    assert rows(hill, "select count(distinct (settings, seed)) from trials") == [(sum(counts),)] == [(14,)]
    assert len(sessrec.runs()) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_limit": "20"}, "no length of time"),
        ({"space": {"leaves": "9..3"}}, "the lower first"),
        ({"space": {"leafs": "3..9"}}, "no setting leafs"),
        ({"model": "pos"}, "nothing to search"),
        ({"name": "../up"}, "cannot name"),
    ],
)
def test_bad_options_are_named(store, options, message):
    with pytest.raises(SessrecError, match=message):
        sessrec.tune(workspace=store, **options)
