from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import PositiveInt

from models_py import Batch, Cases, Config, Feature, Reranker
from models_py.core.data import LONGEST_LIST, Floats, Mask, Part, softmax
from models_py.core.trees import Lists, TreeSettings, grow, load_trees, raw_scores, save_trees


class GbdtConfig(TreeSettings, Config, frozen=True):
    most_slots: PositiveInt = 4_000_000  # the trees hold their rows in memory
    # Trees learn ids by heart, and the counters already speak for them. Larger vocabularies are left out.
    largest_vocabulary: PositiveInt = 200


class Gbdt(Reranker[GbdtConfig]):
    """LightGBM trees that score each candidate, trained with a listwise loss."""

    config_type = GbdtConfig
    gives_probabilities = True
    parts = ("cases", "candidates")
    inherited: Any = None  # trees for the new ones to correct

    def fit(self, train: Cases, validation: Cases | None) -> None:
        most = self.config.most_slots
        categories = [i for i, (feature, _) in enumerate(self._columns()) if feature.kind == "category"]
        held = None if validation is None else self._lists(validation, most // 4)
        self.trees = grow(self, self.config, self._lists(train, most), held, categories, self.inherited)

    def inherit(self, earlier: Self) -> None:
        if earlier._columns() != self._columns():
            raise ValueError("it read item ids, and there are now more of them than largest_vocabulary")
        self.inherited = earlier.trees

    def score(self, batch: Batch) -> Floats:
        shown = batch.candidates.mask
        scores = np.zeros(shown.shape, np.float32)
        scores[shown] = raw_scores(self.trees, self._rows(batch, shown))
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
        save_trees(self.trees, folder)

    def load(self, folder: Path) -> None:
        self.trees = load_trees(folder)

    def refit_config(self) -> GbdtConfig:
        before = self.inherited.current_iteration() if self.inherited else 0
        return self.config.model_copy(update={"rounds": max(1, self.trees.current_iteration() - before)})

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
        rows = np.empty(
            (min(most_slots, len(cases) * LONGEST_LIST) + 512 * LONGEST_LIST, len(self._columns())), np.float32
        )
        is_clicked, lengths, filled = [], [], 0
        for batch, labels in cases.batches(512, np.random.default_rng(self.seed)):
            more = self._rows(batch, labels.rivals)
            rows[filled : filled + len(more)], filled = more, filled + len(more)
            is_clicked.append((np.arange(labels.rivals.shape[1]) == labels.clicked[:, None])[labels.rivals])
            lengths.append(labels.rivals.sum(axis=1))
            if filled >= most_slots:
                break
        return Lists(rows[:filled], np.concatenate(is_clicked), np.concatenate(lengths))
