import numpy as np

from models_py import Batch, Config, Reranker
from models_py.core.data import Floats


class Random(Reranker[Config]):
    """Baseline: a random order, which the seed and the list decide."""

    parts = ()

    def score(self, batch: Batch) -> Floats:
        keys = batch.candidates.item_keys
        mixed = (keys ^ keys.sum(axis=1, keepdims=True) ^ np.uint64(self.seed)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
        scores: Floats = (mixed >> np.uint64(40)).astype(np.float32)
        return scores
