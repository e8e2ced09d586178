import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import lightgbm as lgb
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from models_py import Batch, Cases, Config, Feature, Reranker
from models_py.core.data import Floats, Mask, Part, softmax

log = logging.getLogger("sessrec")
Vector = NDArray[np.float64]


class GbdtConfig(Config, frozen=True):
    rounds: PositiveInt = 2000  # at most
    patience: PositiveInt = 30  # rounds with no better validation loss before training stops
    learning_rate: PositiveFloat = 0.1
    leaves: Annotated[int, Field(ge=2)] = 31
    smallest_leaf: PositiveInt = 50
    feature_share: Annotated[float, Field(gt=0, le=1)] = 0.5
    l2: NonNegativeFloat = 50
    random_splits: bool = True
    most_slots: PositiveInt = 4_000_000  # the trees hold their rows in memory
    # Trees learn ids by heart, and the counters already speak for them. Larger vocabularies are left out.
    largest_vocabulary: PositiveInt = 200


@dataclass(frozen=True)
class Lists:
    """The rivals of many cases, end to end."""

    rows: Floats
    is_clicked: Mask
    lengths: NDArray[np.int64]

    def probabilities(self, scores: Vector) -> Vector:
        starts = np.cumsum(self.lengths) - self.lengths
        odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), self.lengths))
        shares: Vector = odds / np.repeat(np.add.reduceat(odds, starts), self.lengths)
        return shares

    def objective(self, scores: Vector, _: Any) -> tuple[Vector, Vector]:
        """Softmax cross-entropy over each list. It ranks as well as lambdarank, and its scores are probabilities."""
        shares = self.probabilities(scores)
        return shares - self.is_clicked, np.maximum(shares * (1 - shares), 1e-6)

    def loss(self, scores: Vector, _: Any) -> tuple[str, float, bool]:
        return "loss", float(-np.log(self.probabilities(scores)[self.is_clicked] + 1e-15).mean()), False


class Gbdt(Reranker[GbdtConfig]):
    """LightGBM trees that score each candidate, trained with a listwise loss."""

    config_type = GbdtConfig
    gives_probabilities = True
    parts = ("cases", "candidates")

    def fit(self, train: Cases, validation: Cases | None) -> None:
        config, lists = self.config, self._lists(train, self.config.most_slots)
        parameters = {
            "objective": lists.objective,
            "metric": "none",
            "learning_rate": config.learning_rate,
            "num_leaves": config.leaves,
            "min_data_in_leaf": min(config.smallest_leaf, max(1, len(lists.lengths) // 10)),
            "feature_fraction": config.feature_share,
            "lambda_l2": config.l2 * min(1, len(lists.lengths) / 5000),
            "extra_trees": config.random_splits,
            "max_bin": 63,
            "feature_pre_filter": False,
            "seed": self.seed,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        categories = [i for i, (feature, _) in enumerate(self._columns()) if feature.kind == "category"]
        rows = lgb.Dataset(lists.rows, categorical_feature=categories, params=parameters)
        options: dict[str, Any] = {"callbacks": [self._record]}
        if validation is not None:
            held = self._lists(validation, config.most_slots // 4)
            options |= {"valid_sets": [rows.create_valid(held.rows)], "feval": held.loss}
            options["callbacks"].append(lgb.early_stopping(config.patience, verbose=False))
        self.trees = lgb.train(parameters, rows, config.rounds, **options)

    def score(self, batch: Batch) -> Floats:
        shown = batch.candidates.mask
        scores = np.zeros(shown.shape, np.float32)
        scores[shown] = self.trees.predict(self._rows(batch, shown))
        return softmax(scores, shown)

    def explain(self, batch: Batch) -> dict[str, Floats]:
        """SHAP values, in log odds."""
        shown = batch.candidates.mask
        values = self.trees.predict(self._rows(batch, shown), pred_contrib=True)
        effects: dict[str, Floats] = {}
        for place, (feature, _) in enumerate(self._columns()):
            effects.setdefault(feature.name, np.zeros(shown.shape, np.float32))[shown] += values[:, place]
        return effects

    def save(self, folder: Path) -> None:
        (folder / "trees.txt").write_text(self.trees.model_to_string(), encoding="utf-8")

    def load(self, folder: Path) -> None:
        self.trees = lgb.Booster(model_str=(folder / "trees.txt").read_text(encoding="utf-8"))

    def refit_config(self) -> GbdtConfig:
        return self.config.model_copy(update={"rounds": self.trees.current_iteration()})

    def _columns(self) -> list[tuple[Feature, int]]:
        """The feature behind each column, and for a bag the code that the column looks for."""
        columns = []
        for part in self.parts:
            columns += [(feature, 0) for feature in self.schema.of(part, "number")]
            columns += [(feature, 0) for feature in self._categories(part)]
            columns += [(feature, code) for feature in self.schema.of(part, "bag") for code in feature.common_codes]
        return columns

    def _categories(self, part: Part) -> list[Feature]:
        return [
            each
            for each in self.schema.of(part, "category")
            if self.schema.size(each) <= self.config.largest_vocabulary
        ]

    def _rows(self, batch: Batch, wanted: Mask) -> Floats:
        """(wanted slots, columns)."""
        sides = []
        for part in self.parts:
            block = batch.block(part)
            pieces: list[NDArray[Any]] = [block.numbers(self.schema.names(part, "number"))]
            pieces += [block.category(feature.name)[..., None] for feature in self._categories(part)]
            for feature in self.schema.of(part, "bag"):
                holds = np.zeros((*block.mask.shape, len(feature.common_codes) + 1), bool)
                column_of = np.full(self.schema.size(feature), -1)
                column_of[list(feature.common_codes)] = range(len(feature.common_codes))
                np.put_along_axis(holds, column_of[block.bag(feature.name)], True, axis=2)
                pieces.append(holds[..., :-1])
            side = np.concatenate(pieces, axis=2, dtype=np.float32)
            sides.append(np.broadcast_to(side, (*wanted.shape, side.shape[2]))[wanted])
        return np.hstack(sides)

    def _lists(self, cases: Cases, most_slots: int) -> Lists:
        # Pages that are never written cost nothing, so this is cheaper than joining the batches afterwards.
        rows = np.empty((min(most_slots, len(cases) * 1000) + 512 * 1000, len(self._columns())), np.float32)
        is_clicked, lengths, filled = [], [], 0
        for batch, labels in cases.batches(512, np.random.default_rng(self.seed)):
            more = self._rows(batch, labels.rivals)
            rows[filled : filled + len(more)], filled = more, filled + len(more)
            is_clicked.append((np.arange(labels.rivals.shape[1]) == labels.clicked[:, None])[labels.rivals])
            lengths.append(labels.rivals.sum(axis=1))
            if filled >= most_slots:
                break
        return Lists(rows[:filled], np.concatenate(is_clicked), np.concatenate(lengths))

    def _record(self, progress: Any) -> None:
        entry = {"round": progress.iteration + 1}
        if progress.evaluation_result_list:
            entry["validation_loss"] = progress.evaluation_result_list[0][2]
        self.history.append(entry)
        if entry["round"] % 100 == 0:
            log.info(", ".join(f"{name.replace('_', ' ')} {value:.5g}" for name, value in entry.items()))
