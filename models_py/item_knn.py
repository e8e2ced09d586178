from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import NonNegativeFloat
from scipy import sparse

from models_py import Examples, Prefixes, Range, Recommender, Settings, Space
from models_py.core.data import Floats


class ItemKnnConfig(Settings, frozen=True):
    shrinkage: NonNegativeFloat = 20  # keeps two rare items that met once from looking alike

    space: ClassVar[Space] = {"shrinkage": Range(0.1, 1000.0, log=True)}


class ItemKnn(Recommender[ItemKnnConfig]):
    """Baseline: the items that share the most sessions with the last one, by cosine."""

    config_type = ItemKnnConfig

    def reads_users(self) -> bool:
        return False

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        sessions = train.sessions(self.schema.size)
        self.together = (sessions.T @ sessions).tocsr()

    def score(self, prefixes: Prefixes) -> Floats:
        last = prefixes.recent(1)[:, 0]
        last = np.where(last < self.schema.size, last, 0)
        norms = np.sqrt(self.together.diagonal() + np.float32(self.config.shrinkage + 1e-9))
        scores: Floats = self.together[last].multiply(1 / norms).multiply(1 / norms[last, None]).toarray()
        return scores

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "together.npz", self.together)

    def load(self, folder: Path) -> None:
        self.together = sparse.load_npz(folder / "together.npz")
