"""Explains any model's ranking by levelling one feature at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from models_py.core.data import Batch, Block, Floats


def effects_by_levelling(score: Callable[[Batch], Floats], batch: Batch, names: Sequence[str]) -> dict[str, Floats]:
    """By numeric feature of the candidates: what each score loses when the whole list has the same value."""
    scores = score(batch)
    levelled = {name: replace(batch, candidates=cast(Block, _Levelled(batch.candidates, name))) for name in names}
    return {name: scores - score(other) for name, other in levelled.items()}


class _Levelled:
    def __init__(self, block: Block, name: str) -> None:
        self._block, self._name = block, name

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._block, attribute)

    def numbers(self, names: Sequence[str]) -> Floats:
        return self._level(self._block.numbers(names), names)

    def quantiles(self, names: Sequence[str]) -> Floats:
        return self._level(self._block.quantiles(names), names)

    def _level(self, values: Floats, names: Sequence[str]) -> Floats:
        """Every slot gets the list's median, where null is the highest value, as most items may well have none."""
        if self._name in names:
            column, mask = values[..., list(names).index(self._name)], self._block.mask
            middle = np.take_along_axis(np.sort(column, axis=1), mask.sum(axis=1, keepdims=True) // 2, axis=1)
            column[:] = np.where(mask, middle, np.nan)
        return values
