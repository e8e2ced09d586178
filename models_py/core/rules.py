"""What the baselines of Pereira's (2021) section 5.2.3 share: they sort a list by counters."""

from typing import Any, Literal

import numpy as np

from models_py.core.data import Batch, Floats
from models_py.core.reranker import Config, Names, Reranker

COUNTERS = ("views", "clicks", "interactions", "dwell_seconds")


class RuleConfig(Config, frozen=True):
    only: Names = ("base",)


class TiedRuleConfig(RuleConfig, frozen=True):
    ties: Literal["shown", "thesis"] = "shown"


def total(rule: Reranker[Any], batch: Batch, *names: str) -> Floats:
    """(cases, slots): the sum of those of the columns that the log has."""
    present = [name for name in names if name in rule.schema.names("candidates", "number")]
    summed: Floats = np.nansum(batch.candidates.numbers(present), axis=2)
    return summed


def popularity(rule: Reranker[Any], batch: Batch, scope: Literal["local", "global"]) -> Floats:
    return total(rule, batch, *(f"{scope}_{counter}" for counter in COUNTERS))


def in_order(*keys: Floats) -> Floats:
    """Scores that sort by the first key, break its ties by the next, and so on."""
    scores = np.zeros(keys[0].shape, np.float32)
    order = np.lexsort([-key for key in reversed(keys)], axis=1)
    np.put_along_axis(scores, order, -np.arange(order.shape[-1], dtype=np.float32), axis=1)
    return scores
