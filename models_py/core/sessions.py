"""What a next-item model is given. Items are codes, and 0 is padding."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy import sparse

from models_py.core.data import Codes, Floats

Indexes = NDArray[np.int64]


class Catalogue(BaseModel, frozen=True):
    """Codes below `size` are items that a model may learn of, in order of id. Newer items have higher codes."""

    size: int
    features: tuple[str, ...]  # of `Store.describe`


class Store(Protocol):
    """The SQL features, for cases named by the index of their last event. Each call has a fixed cost of seconds."""

    def trending(self, ends: Indexes) -> Codes:
        """(cases, 30): the most popular items just before each session."""

    def describe(self, ends: Indexes, items: Codes) -> Floats:
        """(cases, items, features), for (cases, items) with no item twice in a row. Padding is NaN."""


@dataclass(frozen=True)
class Events:
    """Sessions end to end, oldest first."""

    items: Codes
    starts: Indexes  # for each event, its session's first
    earlier_items: Codes  # what each session's user touched before it, end to end
    earlier_spans: Indexes  # (events, 2): that part of `earlier_items`
    item_count: int  # newer items included
    store: Store | None  # for a model that says that it reads it


@dataclass(frozen=True)
class Prefixes:
    """Cases, each the events of a session up to one of them. Nothing here gives what came next."""

    _events: Events
    _ends: Indexes

    def __len__(self) -> int:
        return len(self._ends)

    def __getitem__(self, which: slice | Indexes) -> "Prefixes":
        return replace(self, _ends=self._ends[which])

    @property
    def item_count(self) -> int:
        return self._events.item_count

    @property
    def keys(self) -> Indexes:
        """They tell the cases apart, and are no feature."""
        return self._ends

    @property
    def lengths(self) -> Indexes:
        return self._ends - self._events.starts[self._ends] + 1

    def recent(self, length: int) -> Codes:
        """(cases, length), the latest item first."""
        return _backwards(self._events.items, self._ends, self.lengths, length)

    def earlier(self, length: int) -> Codes:
        """(cases, length): the user's items from before the session, the latest first."""
        start, stop = self._events.earlier_spans[self._ends].T
        return _backwards(self._events.earlier_items, stop - 1, stop - start, length)

    def weighted(self, weights: Floats) -> sparse.csr_array:
        """(cases, items): for each item, the sum of the weights of its places, the latest first."""
        recent = self.recent(len(weights))
        case, place = np.nonzero(recent)
        return sparse.csr_array((weights[place], (case, recent[case, place])), shape=(len(self), self.item_count))

    def seen(self) -> sparse.csr_array:
        """(cases, items): how often each prefix holds each item."""
        return self.weighted(np.ones(self.lengths.max(), np.float32))

    def trending(self) -> Codes:
        assert self._events.store, "set reads_store = True"
        return self._events.store.trending(self._ends)

    def describe(self, items: Codes) -> Floats:
        assert self._events.store, "set reads_store = True"
        return self._events.store.describe(self._ends, items)

    def parts(self, size: int) -> Iterator["Prefixes"]:
        return (self[first : first + size] for first in range(0, len(self), size))


@dataclass(frozen=True)
class Examples:
    """Prefixes with their targets, oldest first."""

    prefixes: Prefixes
    targets: Codes

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, which: slice | Indexes) -> "Examples":
        return Examples(self.prefixes[which], self.targets[which])

    def sessions(self, size: int) -> sparse.csr_array:
        """(sessions, size), oldest first: 1 for each item that a session has up to its last target here."""
        events, last = self.prefixes._events, self._last_targets()
        counts = last - events.starts[last] + 1
        places = np.repeat(last - np.cumsum(counts) + 1, counts) + np.arange(counts.sum())
        cells = np.repeat(np.arange(len(last)), counts), events.items[places]
        return sparse.csr_array((np.ones(len(places), np.float32), cells), shape=(len(last), size)).sign()

    def following(self, length: int) -> Codes:
        """(cases, length): what came after each target, as far as these examples go. For cloze training."""
        events, last, ends = self.prefixes._events, self._last_targets(), self.prefixes._ends
        places = ends[:, None] + 2 + np.arange(length)
        within = places <= last[np.searchsorted(last, ends + 1)][:, None]
        return np.where(within, events.items[places * within], 0)

    def _last_targets(self) -> Indexes:
        ends = np.sort(self.prefixes._ends)
        starts = self.prefixes._events.starts[ends]
        lasts: Indexes = ends[np.append(starts[1:] != starts[:-1], True)] + 1
        return lasts


def _backwards(values: Codes, lasts: Indexes, counts: Indexes, length: int) -> Codes:
    steps = np.arange(length)
    within = steps < counts[:, None]
    return np.where(within, values[(lasts[:, None] - steps) * within], 0) if len(values) else within.astype(np.int32)
