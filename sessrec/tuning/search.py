"""Which trial comes next. It follows from the finished ones alone, so a resumed study goes on as if never stopped."""

import itertools
import random
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np

from sessrec.tuning import fast
from sessrec.tuning.space import Cube, Values
from sessrec.tuning.study import Budget, Subject, Trial, keep, ranking, read_trials

DRAWS = 200  # with no new setting among this many, a space counts as exhausted


class Search:
    def __init__(self, folder: Path, subject: Subject, cube: Cube, budget: Budget, cases: int) -> None:
        self.folder, self.subject, self.cube, self.budget, self.cases = folder, subject, cube, budget, cases
        self.finished = read_trials(folder)
        self.running: dict[int, Trial] = {}
        self.on_result: list[Callable[[Trial], None]] = []
        self._propose = import_module(f"sessrec.tuning.{subject.method}").propose
        self._began = time.monotonic() - max((trial.elapsed for trial in self.finished), default=0)
        self._is_searching = True
        self.best: list[tuple[Values, list[float]]] = []  # the ranking, once the study is over

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def seconds_left(self) -> float:
        budget, by_count = self.budget, np.inf
        if budget.trials:
            searched = sum(trial.phase != "top" for trial in self.finished)
            by_count = (budget.trials - searched) * self.elapsed / max(1, len(self.finished)) + self._top_seconds()
        return max(0, min(by_count, (budget.seconds or np.inf) - self.elapsed))

    def ask(self) -> Trial | None:
        """None when the study is over, or, while others are running, when their results are needed first."""
        taken = {trial.number for trial in self.finished} | {*self.running}
        number = next(number for number in itertools.count() if number not in taken)
        trial = self._search(number) if self._is_searching else None
        self._is_searching = trial is not None
        if trial is None and all(each.phase == "top" for each in self.running.values()):
            trial = self._rerun(number)
        if trial is not None:
            self.running[number] = trial
        return trial

    def tell(self, trial: Trial) -> None:
        if self.running.pop(trial.number, None) is None:
            return  # another worker was given it too, and was quicker
        trial = trial.model_copy(update={"elapsed": self.elapsed})
        keep(self.folder, trial)
        self.finished.append(trial)
        for listener in self.on_result:
            listener(trial)

    def _search(self, number: int) -> Trial | None:
        budget, seed = self.budget, self.subject.seed
        trials = [trial for trial in (*self.finished, *self.running.values()) if trial.phase != "top"]
        is_late = budget.seconds and self.elapsed + min(self._top_seconds(), budget.seconds / 2) >= budget.seconds
        if len(trials) >= (budget.trials or np.inf) or (is_late and trials):
            return None
        chance = random.Random(f"{seed} {number}")
        phase, point = self._propose(self.cube, trials, len(trials) < budget.random_trials, chance)
        tried = [trial.settings for trial in trials]
        points = itertools.chain([point], (self.cube.random(chance) for _ in range(DRAWS)))
        for draw, settings in enumerate(map(self.cube.values, points)):
            if settings not in tried:
                trial = Trial(number=number, phase="random" if draw else phase, settings=settings, seed=seed)
                return fast.with_bars(trial, trials, self.cases) if self.subject.method == "fast" else trial
        return None

    def _rerun(self, number: int) -> Trial | None:
        """The top phase. Each round reruns the best of the one before with new seeds."""
        counted = [trial for trial in self.finished if trial.phase != "top"]
        reruns = [trial for trial in self.finished if trial.phase == "top"]
        seeds = itertools.count(self.subject.seed + 1)
        for count in self.budget.top:
            best: list[Values] = [settings for settings, _ in ranking(counted)[:count]]
            wanted = [(settings, seed) for seed in itertools.islice(seeds, self.budget.reruns) for settings in best]
            started = [(trial.settings, trial.seed) for trial in (*reruns, *self.running.values())]
            if len(best) > 1 and (missing := [each for each in wanted if each not in started]):
                return Trial(number=number, phase="top", settings=missing[0][0], seed=missing[0][1])
            if any((trial.settings, trial.seed) in wanted for trial in self.running.values()):
                return None
            counted += [trial for trial in reruns if (trial.settings, trial.seed) in wanted]
        self.best = ranking(counted)
        return None

    def _top_seconds(self) -> float:
        whole = [trial.seconds for trial in self.finished if trial.state == "complete"]
        left = sum(self.budget.top) * self.budget.reruns - sum(trial.phase == "top" for trial in self.finished)
        return max(0, left) * float(np.mean(whole)) if whole else 0
