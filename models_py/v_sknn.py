from pathlib import Path
from typing import ClassVar

import numpy as np
from pydantic import PositiveInt
from scipy import sparse

from models_py import Examples, Prefixes, Range, Recommender, Settings, Space
from models_py.core.data import Floats


class VSknnConfig(Settings, frozen=True):
    neighbours: PositiveInt = 200
    latest_sessions: PositiveInt = 500  # of each item, among which neighbours are sought
    steps: PositiveInt = 8

    space: ClassVar[Space] = {
        "neighbours": Range(10, 1000, log=True),
        "latest_sessions": Range(20, 3000, log=True),
        "steps": Range(1, 20, log=True),
    }


class VSknn(Recommender[VSknnConfig]):
    """Baseline: the items of the most similar recent sessions, where a session's later items count for more."""

    config_type = VSknnConfig

    def reads_users(self) -> bool:
        return False

    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        self._index(train.sessions(self.schema.size))

    def score(self, prefixes: Prefixes) -> Floats:
        scores: Floats = self.votes(prefixes).toarray()
        return scores

    def votes(self, prefixes: Prefixes) -> sparse.csr_array:
        """(cases, items)."""
        query = prefixes.weighted(np.reciprocal(np.arange(1, self.config.steps + 1, dtype=np.float32)))[
            :, : self.schema.size
        ]
        similar = query @ self.by_item
        rows = np.repeat(np.arange(len(prefixes)), np.diff(similar.indptr))
        # Positive floats sort as their bits do, so one integer sort ranks the neighbours within every row.
        ordered = np.sort(rows << 32 | similar.data.view(np.int32))
        weakest = np.maximum(similar.indptr[1:] - self.config.neighbours, similar.indptr[:-1])
        similar.data[similar.data.view(np.int32) < ordered[weakest[rows]] & 0x7FFFFFFF] = 0
        similar.eliminate_zeros()
        return similar @ self.sessions

    def save(self, folder: Path) -> None:
        sparse.save_npz(folder / "sessions.npz", self.sessions)

    def load(self, folder: Path) -> None:
        self._index(sparse.load_npz(folder / "sessions.npz"))

    def _index(self, sessions: sparse.csr_array) -> None:
        self.sessions, count = sessions, sessions.shape[0]
        by_item = sessions.T.tocsr()
        by_item.sort_indices()
        frequency = np.diff(by_item.indptr)
        later_sessions = np.repeat(by_item.indptr[1:], frequency) - np.arange(by_item.nnz) - 1
        # A rare item says more, a long session less, and of two like sessions the later one is the nearer.
        weights = np.repeat(np.log1p(count / np.maximum(frequency, 1)), frequency)
        weights *= (np.diff(sessions.indptr) ** -0.5 * (1 + np.arange(count) / count))[by_item.indices]
        by_item.data = (weights * (later_sessions < self.config.latest_sessions)).astype(np.float32)
        by_item.eliminate_zeros()
        self.by_item = by_item
