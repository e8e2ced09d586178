"""The default search: the model's own settings, then points near the best, then Optuna's TPE.

Each trial begins on small samples, and goes on only while it is among the best third there (successive halving).
"""

import random
from collections.abc import Sequence

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState

from sessrec.tuning.space import Cube, Point
from sessrec.tuning.study import Trial

SHARES = (1 / 9, 1 / 3)
FEWEST_CASES = 2500  # a smaller sample ranks settings little better than chance
GOING_ON = 1 / 3
STEP = 0.2  # of a nearby point, as a share of each range


def propose(cube: Cube, trials: Sequence[Trial], is_early: bool, chance: random.Random) -> tuple[str, Point]:
    if not trials:
        return "default", cube.defaults()
    if is_early:
        best = max(trials, key=lambda trial: trial.score or 0)
        point, axes = cube.defaults() | cube.point(best.settings), cube.axes
        for axis in chance.sample([*axes], min(3, len(axes))):
            point[axis] = chance.random() if axes[axis] else float(np.clip(chance.gauss(point[axis], STEP), 0, 1))
        return "nearby", point
    return "tpe", _tpe(cube, trials, chance)


def with_bars(trial: Trial, trials: Sequence[Trial], cases: int) -> Trial:
    """What it must reach on each sample, and after each epoch."""
    bars = []
    for rung, share in enumerate(share for share in SHARES if share * cases >= FEWEST_CASES):
        scores = [other.sample_scores[rung] for other in trials if len(other.sample_scores) > rung]
        bars.append((share, float(np.quantile(scores, 1 - GOING_ON)) if scores else -1))
    curves = [other.curve for other in trials if other.state == "complete" and other.curve and other.phase != "top"]
    epochs = range(max(map(len, curves))) if len(curves) >= 3 else ()
    epoch_bars = [float(np.median([curve[min(epoch, len(curve) - 1)] for curve in curves])) for epoch in epochs]
    return trial.model_copy(update={"bars": bars, "epoch_bars": epoch_bars})


def _tpe(cube: Cube, trials: Sequence[Trial], chance: random.Random) -> Point:
    """Optuna's study is made anew from the trials each time, so there is no second store to keep whole."""
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    axes: dict[str, BaseDistribution] = {
        axis: CategoricalDistribution([(i + 0.5) / count for i in range(count)]) if count else FloatDistribution(0, 1)
        for axis, count in cube.axes.items()
    }
    sampler = optuna.samplers.TPESampler(n_startup_trials=0, seed=chance.getrandbits(32))
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in (trial for trial in trials if trial.state != "running"):
        point = cube.point(trial.settings)
        study.add_trial(
            optuna.trial.create_trial(
                state=TrialState.PRUNED if trial.score is None else TrialState.COMPLETE,
                value=trial.score,
                params=point,
                distributions={axis: axes[axis] for axis in point},
                intermediate_values=dict(enumerate([0, *trial.sample_scores])),
            )
        )
    return study.ask(axes).params
