"""LightGBM with a softmax over each list. It ranks as well as lambdarank, and its scores are probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar

import lightgbm as lgb
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from models_py.core.data import Floats, Mask
from models_py.core.model import Model, Settings
from models_py.core.space import Choice, Range, Space

Vector = NDArray[np.float64]


class TreeSettings(Settings, frozen=True):
    rounds: PositiveInt = 600  # at most
    patience: PositiveInt = 30  # rounds with no better validation loss before training stops
    learning_rate: PositiveFloat = 0.1
    leaves: Annotated[int, Field(ge=2)] = 31
    smallest_leaf: PositiveInt = 50
    feature_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    l2: NonNegativeFloat = 50
    random_splits: bool = True

    space: ClassVar[Space] = {
        "learning_rate": Range(0.02, 0.4, log=True),
        "leaves": Range(4, 255, log=True),
        "smallest_leaf": Range(5, 500, log=True),
        "feature_share": Range(0.1, 1.0),
        "l2": Range(0.1, 1000.0, log=True),
        "random_splits": Choice(),
    }


@dataclass(frozen=True)
class Lists:
    """The rivals of many cases, end to end. One in each list is right."""

    rows: Floats
    is_right: Mask
    lengths: NDArray[np.int64]

    def probabilities(self, scores: Vector) -> Vector:
        starts = np.cumsum(self.lengths) - self.lengths
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), self.lengths))
        shares: Vector = odds / np.repeat(np.add.reduceat(odds, starts), self.lengths)
        return shares

    def objective(self, scores: Vector, _: Any) -> tuple[Vector, Vector]:
        shares = self.probabilities(scores)
        return shares - self.is_right, np.maximum(shares * (1 - shares), 1e-6)

    def loss(self, scores: Vector, _: Any) -> tuple[str, float, bool]:
        return "loss", float(-np.log(self.probabilities(scores)[self.is_right] + 1e-15).mean()), False


def grow(
    model: Model[Any, Any],
    settings: TreeSettings,
    train: Lists,
    held: Lists | None,
    categories: Sequence[int] = (),
    start: Any = None,
) -> Any:
    def record(progress: Any) -> None:
        entry = {"round": progress.iteration + 1}
        if progress.evaluation_result_list:
            entry["validation_loss"] = progress.evaluation_result_list[0][2]
        model.note(entry, aloud=entry["round"] % 100 == 0)

    parameters = {
        "objective": train.objective,
        "metric": "none",
        "learning_rate": settings.learning_rate,
        "num_leaves": settings.leaves,
        # On a small log these two would stop the trees from splitting at all.
        "min_data_in_leaf": min(settings.smallest_leaf, max(1, len(train.lengths) // 10)),
        "lambda_l2": settings.l2 * min(1, len(train.lengths) / 5000),
        "feature_fraction": settings.feature_share,
        "extra_trees": settings.random_splits,
        "max_bin": 63,
        "feature_pre_filter": False,
        "seed": model.seed,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    rows = lgb.Dataset(train.rows, categorical_feature=list(categories), params=parameters)
    if held is None:
        return lgb.train(parameters, rows, settings.rounds, init_model=start, callbacks=[record])
    callbacks = [record, lgb.early_stopping(settings.patience, verbose=False)]
    return lgb.train(
        parameters,
        rows,
        settings.rounds,
        [rows.create_valid(held.rows)],
        feval=held.loss,
        init_model=start,
        callbacks=callbacks,
    )


def raw_scores(trees: Any, rows: Floats) -> Vector:
    """A hundred trees at a time stay in the processor's cache, which saves a quarter of the time."""
    firsts = range(0, max(1, trees.current_iteration()), 100)
    scores: Vector = np.sum([trees.predict(rows, start_iteration=first, num_iteration=100) for first in firsts], axis=0)
    return scores


def save_trees(trees: Any, folder: Path) -> None:
    (folder / "trees.txt").write_text(trees.model_to_string(), encoding="utf-8")


def load_trees(folder: Path) -> Any:
    return lgb.Booster(model_str=(folder / "trees.txt").read_text(encoding="utf-8"))
