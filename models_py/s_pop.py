import numpy as np

from models_py import Prefixes
from models_py.core.data import Floats
from models_py.pop import Popular


class SessionPopular(Popular):
    """Baseline: the session's own items, the most frequent and then the latest first, and after them `pop`."""

    def score(self, prefixes: Prefixes) -> Floats:
        scores = super().score(prefixes)
        own = prefixes.weighted(1 + 0.25 * 0.5 ** np.arange(200, dtype=np.float32)).tocoo()
        scores[own.coords] = own.data
        return scores
