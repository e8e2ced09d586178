"""How long each search takes to reach the validation score that stock keras-tuner ends with.

Usage: python benchmarks/tuning.py WORKSPACE MODEL [--trials 25] [--seeds 5] [--first-seed 1] [--fixed KEY=VALUE...]

All searches share one loaded copy of the cases, and the model's space. Each of the others stops when it has reached
that score or has had as much time. The test score is that of its best settings then.
"""

import argparse
import logging
import math
import random
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import keras_tuner as kt
import numpy as np
import optuna
from measuring import print_table

import sessrec
from models_py import Choice
from sessrec.database import scratch_folder
from sessrec.tasks import Job, Trainer
from sessrec.training import plan, workspace_for
from sessrec.tuning.search import Search
from sessrec.tuning.space import Cube, Values
from sessrec.tuning.study import Budget, Subject, Trial
from sessrec.tuning.trying import attempt
from sessrec.workspace import Workspace

SLACK = 0.0005  # far below the noise of a validation score


class Race:
    """One search with one seed."""

    def __init__(
        self, job: Job, trainer: Trainer, seed: int, goal: float = math.inf, seconds: float = math.inf
    ) -> None:
        self.job, self.trainer, self.seed, self.goal, self.limit = job, trainer, seed, goal, seconds
        self.cube, self.started = Cube(job.config.space, job.config), time.perf_counter()
        self.best: tuple[float, Values] = (0, {})
        self.seconds = 0.0
        self.records: list[tuple[float, float]] = []  # each new best, and when

    @property
    def goes_on(self) -> bool:
        return self.best[0] < self.goal and self.seconds < self.limit

    def run(self, trial: Trial) -> Trial:
        trial = attempt(self.job, self.trainer, trial)
        self.note(trial.score or 0, trial.settings)
        return trial

    def score(self, settings: Values) -> float:
        return self.run(Trial(number=0, phase="random", settings=settings, seed=self.seed)).score or 0

    def note(self, score: float, settings: Values) -> None:
        self.seconds = time.perf_counter() - self.started
        if score > self.best[0] and self.seconds < self.limit:
            self.best = score, settings
            self.records.append((score, self.seconds))

    def seconds_to(self, goal: float) -> float:
        return next((seconds for score, seconds in self.records if score >= goal), math.inf)


def keras_tuner(race: Race, folder: Path, trials: int) -> None:
    def suggest(hp: Any, name: str, each: Any) -> Any:
        if isinstance(each, Choice):
            return hp.Boolean(name) if each == Choice() else hp.Choice(name, list(each.values))
        kind = hp.Int if isinstance(each.low, int) else hp.Float
        return kind(name, each.low, each.high, sampling="log" if each.log else "linear")

    class Stock(kt.BayesianOptimization):  # type: ignore[misc]
        def run_trial(self, trial: Any, **_: object) -> float:
            return -race.score({name: trial.hyperparameters[name] for name in race.cube.space})

    space = kt.HyperParameters()
    for name, each in race.cube.space.items():
        suggest(space, name, each)
    stock = Stock(max_trials=trials, seed=race.seed, hyperparameters=space, directory=folder, overwrite=True)
    stock.search(verbose=0)


def optuna_tpe(race: Race, _: Path) -> None:
    """With its default median pruner, on the validation loss of every tenth round."""

    class Reporting(list[dict[str, float]]):
        def append(self, entry: dict[str, float]) -> None:
            if "validation_loss" in entry and (step := int(entry.get("round", entry.get("epoch", 0) * 10))) % 10 == 0:
                trial.report(-entry["validation_loss"], step)
                if trial.should_prune():
                    raise optuna.TrialPruned

    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=race.seed))
    while race.goes_on:
        trial = study.ask()
        point = {
            axis: trial.suggest_categorical(axis, [(i + 0.5) / count for i in range(count)])
            if count
            else trial.suggest_float(axis, 0, 1)
            for axis, count in race.cube.axes.items()
        }
        settings = race.cube.values(point)
        model = race.job.kind(race.job.config.model_copy(update=settings), race.trainer.schema, race.seed)
        model.history = Reporting()
        try:
            race.note(score := race.trainer.validate(model, 1), settings)
            study.tell(trial, score)
        except optuna.TrialPruned:
            race.note(0, settings)
            study.tell(trial, state=optuna.trial.TrialState.PRUNED)


def at_random(race: Race, _: Path) -> None:
    chance = random.Random(race.seed)
    while race.goes_on:
        race.score(race.cube.values(race.cube.random(chance)))


def default(race: Race, folder: Path) -> None:
    subject = Subject(model=race.job.name, table="", data="", settings={}, space={}, method="fast", seed=race.seed)
    budget = Budget(trials=None, seconds=None, top=())
    search = Search(folder, subject, race.cube, budget, race.trainer.cases)
    while race.goes_on and (trial := search.ask()):
        search.tell(race.run(trial))


OTHERS: dict[str, Callable[[Race, Path], None]] = {"sessrec": default, "Optuna": optuna_tpe, "random": at_random}


def main(workspace: str, model: str, trials: int, seeds: int, first_seed: int, fixed: list[str]) -> None:
    given = dict(pair.split("=") for pair in fixed)
    optuna.logging.set_verbosity(logging.ERROR)
    home = workspace_for(model, workspace)
    results: dict[str, list[list[float]]] = {}
    with scratch_folder() as scratch:

        @cache
        def tested(settings: tuple[tuple[str, object], ...], seed: int) -> float:
            run = sessrec.train(
                None, model, given | dict(settings), seed=seed, workspace=Workspace(home.root, str(scratch))
            )
            return run.metrics["test"][run.headline]

        with home.connect() as db:
            job = plan(db, home, None, model, given, 0, scratch)
            trainer = job.task.prepare_trials(db, job)
        for seed in range(first_seed, first_seed + seeds):
            races = {"keras-tuner": (stock := Race(job, trainer, seed))}
            keras_tuner(stock, scratch / "stock", trials)
            for name, search in OTHERS.items():
                with scratch_folder() as folder:
                    search(races.setdefault(name, Race(job, trainer, seed, stock.best[0], stock.seconds)), folder)
            for name, race in races.items():
                shares = [race.seconds_to(stock.best[0] - slack) / stock.seconds for slack in (0, SLACK)]
                row = [*shares, race.best[0], tested(tuple(race.best[1].items()), seed), stock.seconds]
                results.setdefault(name, []).append(row)
                print(seed, name, *(f"{each:.4f}" for each in row), file=sys.stderr, flush=True)
    rows = []
    for name, figures in results.items():
        *shares, validation, test, seconds = np.median(figures, axis=0)
        reached = f"{np.isfinite(figures)[:, 0].sum()} of {seeds}"
        rows.append(
            [
                name,
                *(f"{share:.2f}" if share < math.inf else "never" for share in shares),
                reached,
                f"{validation:.4f}",
                f"{test:.4f}",
            ]
        )
    print(f"keras-tuner's {trials} trials took {seconds:.0f} s. Medians over {seeds} seeds:\n")
    print_table(
        [
            "Search",
            "Share of that time to reach its score",
            f"To within {SLACK}",
            "Reached",
            "Validation MRR",
            "Test MRR",
        ],
        rows,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("model")
    parser.add_argument("--trials", type=int, default=25)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--fixed", nargs="*", default=[])
    main(**vars(parser.parse_args()))
