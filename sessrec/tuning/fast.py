"""The default search: the model's own settings, then points near the best, and then those that a GP expects most of.

A slow trial begins on small samples, and goes on only if it is not hopeless there.
"""

import random
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import norm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from sessrec.tuning.space import Cube, Point
from sessrec.tuning.study import Trial

SHARES = (1 / 9, 1 / 3)
FEWEST_CASES = 2500  # a smaller sample ranks settings little better than chance
SLOW_SECONDS = 5  # a quicker trial is mostly validation, which a sample does not shorten
CANDIDATES, MOVED_AXES, REMEMBERED = 1000, 4, 150


def propose(cube: Cube, trials: Sequence[Trial], is_early: bool, chance: random.Random) -> tuple[str, Point]:
    if not trials:
        return "default", cube.defaults()
    generator, usual = np.random.default_rng(chance.getrandbits(32)), cube.defaults()
    ranked = sorted(trials, key=lambda trial: -(trial.score or 0))[:REMEMBERED]
    known = np.array([[*(usual | cube.point(trial.settings)).values()] for trial in ranked])
    scores = np.array([np.nan if trial.score is None else trial.score for trial in ranked])
    if is_early or np.isnan(scores[1:2]).all():
        return "nearby", dict(zip(usual, _near(cube, known[:1], 0.35, generator)[0].tolist(), strict=True))

    centres = known[np.minimum(generator.geometric(0.6, CANDIDATES), len(known)) - 1]
    candidates = _near(cube, centres, generator.choice([0.05, 0.15, 0.4], (CANDIDATES, 1)), generator)
    gains, tried = _expected_gains(known, scores, candidates), [trial.settings for trial in trials]
    points = (dict(zip(usual, each.tolist(), strict=True)) for each in candidates[np.argsort(-gains)])
    return "bayesian", next((point for point in points if cube.values(point) not in tried), usual)


def with_bars(trial: Trial, trials: Sequence[Trial], cases: int) -> Trial:
    """What it must reach on each sample, and after each epoch.

    Small samples favour small models. So the bar is the median there, but never above what the best trial got.
    """
    complete = [other for other in trials if other.state == "complete"]
    best = max(complete, key=lambda other: other.score or 0, default=None)
    bars = []
    if not complete or complete[0].seconds >= SLOW_SECONDS:
        for rung, share in enumerate(share for share in SHARES if share * cases >= FEWEST_CASES):
            scores = [other.sample_scores[rung] for other in trials if len(other.sample_scores) > rung]
            bars.append(
                (
                    share,
                    min([float(np.median(scores)), *best.sample_scores[rung : rung + 1]]) if best and scores else -1,
                )
            )
    curves = [other.curve for other in complete if other.curve]
    epochs = range(max(map(len, curves))) if len(curves) >= 3 else ()
    epoch_bars = [float(np.median([curve[min(epoch, len(curve) - 1)] for curve in curves])) for epoch in epochs]
    return trial.model_copy(update={"bars": bars, "epoch_bars": epoch_bars})


def _near(cube: Cube, centres: NDArray[Any], step: Any, generator: np.random.Generator) -> NDArray[Any]:
    """A few axes of each are moved. A range takes a step, which may end on its edge, and a choice is drawn anew."""
    counts = np.array([count or 0 for count in cube.axes.values()])
    choices = (np.floor(generator.random(centres.shape) * counts) + 0.5) / np.maximum(counts, 1)
    moved = np.where(counts, choices, np.clip(generator.normal(centres, step), 0, 1))
    return np.where(generator.random(centres.shape) * len(counts) < MOVED_AXES, moved, centres)


def _expected_gains(known: NDArray[Any], scores: NDArray[Any], candidates: NDArray[Any]) -> NDArray[Any]:
    """How bad a bad trial was says little about the best, so it counts as the lower quartile, as unfinished ones do."""
    scores = np.fmax(scores, np.nanquantile(scores, 0.25))
    scores = (scores - scores.mean()) / (scores.std() or 1)
    kernel = Matern(np.full(known.shape[1], 0.7), (0.2, 5), nu=2.5) + WhiteKernel(0.05, (1e-4, 1))
    with warnings.catch_warnings(action="ignore"):  # that a length has reached its bound
        mean, spread = GaussianProcessRegressor(kernel).fit(known, scores).predict(candidates, return_std=True)
    lead = (mean - scores.max()) / spread
    gains: NDArray[Any] = spread * (lead * norm.cdf(lead) + norm.pdf(lead))
    return gains
