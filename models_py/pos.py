import numpy as np

from models_py import Batch, Config, Reranker
from models_py.core.data import Floats


class Position(Reranker[Config]):
    """Baseline: the order in which the list was shown."""

    parts = ()

    def score(self, batch: Batch) -> Floats:
        return np.zeros(batch.candidates.mask.shape, np.float32)
