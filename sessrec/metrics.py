"""The measures that both tasks share."""

import numpy as np
from numpy.typing import ArrayLike

CUTOFFS = (5, 10, 20)
RESAMPLES = 2000


def at_cutoffs(ranks: ArrayLike) -> dict[str, float]:
    """From each target's rank, which is infinite for a miss."""
    rank = np.asarray(ranks, float)
    gains = {"hit_rate": np.ones_like(rank), "mrr": 1 / rank, "ndcg": 1 / np.log2(rank + 1)}
    return {f"{name}@{k}": float((gain * (rank <= k)).mean()) for name, gain in gains.items() for k in CUTOFFS}


def interval(differences: ArrayLike, sessions: ArrayLike, seed: int = 0) -> tuple[float, float]:
    """A 95% bootstrap interval for a mean. Sessions are resampled whole, as their cases are not independent."""
    _, session = np.unique(sessions, return_inverse=True)
    totals, counts = np.bincount(session, np.asarray(differences, float)), np.bincount(session)
    random = np.random.default_rng(seed)
    draws = (random.integers(len(totals), size=len(totals)) for _ in range(RESAMPLES))
    low, high = np.quantile([totals[drawn].sum() / counts[drawn].sum() for drawn in draws], [0.025, 0.975])
    return float(low), float(high)
