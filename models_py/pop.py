from pathlib import Path

import numpy as np

from models_py import Examples, Prefixes, Recommender, Settings
from models_py.core.data import Floats


class Popular(Recommender[Settings]):
    """Baseline: the items that were most often the next one in training."""

    def reads_users(self) -> bool:
        return False

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        counts = np.bincount(train.targets, minlength=self.schema.size)
        self.shares = (counts / (counts.max() + 1)).astype(np.float32)

    def score(self, prefixes: Prefixes) -> Floats:
        scores = np.zeros((len(prefixes), prefixes.item_count), np.float32)
        scores[:, : self.schema.size] = self.shares
        scores[:, self.schema.size :] = -np.inf
        return scores

    def save(self, folder: Path) -> None:
        np.save(folder / "shares.npy", self.shares)

    def load(self, folder: Path) -> None:
        self.shares = np.load(folder / "shares.npy")
