"""The search of Pereira's (2021) section 4.3.1: random starts, then GP-UCB with a Matérn 5/2 kernel."""

import random
import warnings
from collections.abc import Sequence

import keras_tuner as kt
from keras_tuner.engine.trial import Trial as KerasTrial

from sessrec.tuning.space import Cube, Point
from sessrec.tuning.study import Trial

BETA, NOISE = 2.6, 1e-4


def propose(cube: Cube, trials: Sequence[Trial], is_early: bool, chance: random.Random) -> tuple[str, Point]:
    """keras-tuner's oracle is made anew from the trials each time: a kill can tear the files that it would keep."""
    scored = [trial for trial in trials if trial.score is not None]
    if is_early or len(scored) < 2:
        return "random", cube.random(chance)
    axes = kt.HyperParameters()
    names = {axis: f"axis_{number}" for number, axis in enumerate(cube.axes)}
    for name in names.values():
        axes.Float(name, 0, 1)
    oracle = kt.oracles.BayesianOptimizationOracle(
        kt.Objective("score", "max"),
        num_initial_points=1,
        alpha=NOISE,
        beta=BETA,
        seed=chance.randrange(1, 2**31),  # it takes 0 for no seed
        hyperparameters=axes,
    )
    for trial in scored:
        # Inactive settings go back to their least value, so that trials that differ only there are one point.
        point, known = cube.point(trial.settings), KerasTrial(axes.copy(), str(trial.number), "COMPLETED")
        known.hyperparameters.values = {name: point.get(axis, 0.0) for axis, name in names.items()}
        known.score = trial.score
        oracle.trials[known.trial_id] = known
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, for each restart that does not converge
        values = oracle.populate_space("next")["values"]
    return "bayesian", {axis: float(values[name]) for axis, name in names.items()}
