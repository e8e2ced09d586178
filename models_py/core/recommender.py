"""What a next-item model must do."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from scipy import sparse

from models_py.core.data import Codes, Floats, Mask
from models_py.core.model import Model, Settings
from models_py.core.sessions import Catalogue, Examples, Indexes, Prefixes

C = TypeVar("C", bound=Settings)
CELLS = 16_000_000  # of one batch's scores
BLOCK = 64


class Ranked(NamedTuple):
    """(cases, k), best first. Item 0 fills a row that has fewer."""

    items: Codes
    scores: Floats


@dataclass(frozen=True)
class Wanted:
    top: int
    eligible: Mask | None = None  # by code
    exclude_seen: bool = False
    # For single cases, by `Prefixes.keys`: the only codes that may be recommended, and codes that may not.
    allowed: Mapping[int, Codes] = field(default_factory=dict)
    excluded: Mapping[int, Codes] = field(default_factory=dict)

    def best(self, prefixes: Prefixes, scores: Floats, k: int) -> Ranked:
        """The top k of (cases, codes) that may be recommended. The others' scores become -inf."""
        scores[:, 0] = -np.inf
        if self.eligible is not None:
            scores[:, ~self.eligible[: scores.shape[1]]] = -np.inf
        if self.exclude_seen:
            scores[prefixes.seen()[:, : scores.shape[1]].nonzero()] = -np.inf
        for row, forbidden in self._of_single_cases(prefixes):
            scores[row, forbidden[: scores.shape[1]]] = -np.inf
        return top(scores, k)

    def forbids(self, prefixes: Prefixes, items: Codes) -> Mask:
        forbidden = items == 0 if self.eligible is None else ~self.eligible[items]
        if self.exclude_seen:
            forbidden = forbidden | (prefixes.seen()[np.arange(len(items))[:, None], items].toarray() > 0)
        for row, by_code in self._of_single_cases(prefixes):
            forbidden[row] |= by_code[items[row]]
        return forbidden

    def _of_single_cases(self, prefixes: Prefixes) -> Iterator[tuple[int, Mask]]:
        for row in np.flatnonzero(np.isin(prefixes.keys, [*self.allowed, *self.excluded])).tolist():
            key = prefixes.keys[row]
            forbidden = np.full(prefixes.item_count, key in self.allowed)
            forbidden[self.allowed.get(key, [])] = False
            forbidden[self.excluded.get(key, [])] = True
            yield row, forbidden


class Recommender(Model[C, Catalogue]):
    reads_store: ClassVar[bool] = False  # whether it calls `Prefixes.trending` and `Prefixes.describe`

    def reads_users(self) -> bool:
        """Whether it may call `Prefixes.earlier`. If not, an exported bundle holds no user's history."""
        return True

    def importance(self) -> dict[str, float]:
        """By feature, in any unit, if the model can tell."""
        return {}

    @abstractmethod
    def fit(self, train: Examples, validation: Examples, spare: Examples) -> None:
        """Learn from `train`, and choose on `validation`. `spare` is the rest of that period, for a second stage."""

    def update(self, everything: Examples, new: int) -> None:
        """Take in the last `new` examples too, with all choices made. A model that only counts can fit again."""
        self.fit(everything, everything[:0], everything[:0])

    def inherit(self, earlier: Self, codes: Indexes, learnt: Examples) -> None:
        """In place of `fit`: take over what `earlier` learnt from these examples. `codes` are its items' codes here."""
        if type(self).update is not Recommender.update:
            raise NotImplementedError("its model has an `update` method and no `inherit`")
        self.update(learnt, len(learnt))

    def choose_again(self, validation: Examples, spare: Examples) -> None:
        """After `inherit` and `update`, with later cases as `fit` gets them. There may be few."""

    def score(self, prefixes: Prefixes) -> Floats:
        """(cases, codes) for a small batch; newer items may be left off the end. -inf is never recommended."""
        raise NotImplementedError("a next-item model needs `score`, or a `recommend` of its own")

    def recommend(self, prefixes: Prefixes, wanted: Wanted) -> Ranked:
        ranked = []
        for part in prefixes.parts(max(1, CELLS // prefixes.item_count)):
            ranked.append(wanted.best(part, self.score(part), wanted.top))
        return Ranked(*map(np.concatenate, zip(*ranked, strict=True)))


def top(scores: Floats, k: int, items: Codes | None = None) -> Ranked:
    """The best k of each row, where `items` name the columns. A tie goes to the lower code."""
    cases, width = scores.shape
    if items is None:
        items = np.broadcast_to(np.arange(width, dtype=np.int32), scores.shape)
        if width > 2 * k * BLOCK:
            # The best k lie in the k blocks with the highest maxima, which are far quicker to find.
            blocks = np.argsort(-np.maximum.reduceat(scores, np.arange(0, width, BLOCK), axis=1), axis=1, kind="stable")
            items = (
                (np.sort(blocks[:, :k, None], axis=1) * BLOCK + np.arange(BLOCK)).reshape(cases, -1).astype(np.int32)
            )
            scores = np.where(items < width, np.take_along_axis(scores, np.minimum(items, width - 1), axis=1), -np.inf)
    # One integer that sorts by score and then by code. A float's bits sort as it does once negatives are flipped.
    bits = (scores + np.float32(0)).astype(np.float32).view(np.int32)
    keys = np.sort(~(bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | items, axis=1)[:, :k]
    bits = ~(keys >> 32).astype(np.int32)
    best = (bits ^ (bits >> 31 & 0x7FFFFFFF)).view(np.float32)
    codes = np.where(best > -np.inf, keys & 0x7FFFFFFF, 0).astype(np.int32)
    padding = (0, 0), (0, k - best.shape[1])
    return Ranked(np.pad(codes, padding), np.pad(best, padding, constant_values=-np.inf))


def top_of_sparse(scores: sparse.csr_array, k: int) -> Ranked:
    """The same, among the entries that are stored."""
    scores.sort_indices()
    counts = np.diff(scores.indptr)
    is_stored = np.arange(max(1, counts.max())) < counts[:, None]
    values, items = np.full(is_stored.shape, -np.inf, np.float32), np.zeros(is_stored.shape, np.int32)
    values[is_stored], items[is_stored] = scores.data, scores.indices
    return top(values, k, items)


def ranks(ranked: Ranked, targets: Codes) -> Floats:
    """Each target's place from 1, or infinity."""
    hits = ranked.items == targets[:, None]
    return np.where(hits.any(axis=1), hits.argmax(axis=1) + 1, np.inf).astype(np.float32)
