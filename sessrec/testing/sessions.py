"""Sessions in which item i is followed by item i + 7."""

from typing import Any

import numpy as np

from models_py import Examples, Prefixes
from models_py.core.data import Codes, Floats
from models_py.core.recommender import Wanted
from models_py.core.sessions import Catalogue, Events, Indexes

ITEMS, SESSIONS, LONG = 150, 1500, 30
TOP = 10


class PlantedSessions:
    """It is the cases' Store too, with one feature: how often the prefix holds the item."""

    def __init__(self) -> None:
        random = np.random.default_rng(0)
        lengths = np.append(random.integers(2, 5, SESSIONS), [LONG, 2])
        starts = np.repeat(np.cumsum(lengths) - lengths, lengths)
        steps = np.arange(len(starts)) - starts
        items = (np.repeat(random.integers(ITEMS, size=len(lengths)), lengths) + 7 * steps) % ITEMS + 1
        items[-2:] = ITEMS + 1, ITEMS + 2  # newer than the catalogue
        spans = np.column_stack([starts % 50, starts % 50 + starts % 3])
        earlier = random.integers(1, ITEMS + 1, 60, np.int32)
        self._events = Events(items.astype(np.int32), starts, earlier, spans, ITEMS + 3, self)
        ends = np.flatnonzero(steps[1 : -LONG - 2] > 0)
        self._train, self._validation, self._spare, self._test = np.split(ends, [-600, -400, -100])
        self.schema = Catalogue(size=ITEMS + 1, features=("local_touches",))

    def trending(self, ends: Indexes) -> Codes:
        return np.tile(np.arange(1, 31, dtype=np.int32), (len(ends), 1))

    def describe(self, ends: Indexes, items: Codes) -> Floats:
        touches = np.take_along_axis(Prefixes(self._events, ends).seen().toarray(), items, axis=1)
        return np.where(items > 0, touches, np.nan).astype(np.float32)[..., None]

    def fit(self, model: Any) -> None:
        def examples(ends: Indexes) -> Examples:
            return Examples(Prefixes(self._events, ends), self._events.items[ends + 1])

        model.fit(*map(examples, (self._train, self._validation, self._spare)))
        later = np.append(self._validation, self._spare)
        model.update(examples(np.append(self._train, later)), len(later))

    def quality(self, scores: Floats) -> float:
        targets = self._events.items[self._test + 1]
        return float(np.mean((scores[:, 0] == targets[:, None]).any(axis=1)))

    def scores(self, model: Any, ends: Indexes | None = None) -> Floats:
        """(cases, 2, TOP): the best items, and their scores."""
        ranked = model.recommend(Prefixes(self._events, self._test if ends is None else ends), Wanted(TOP))
        return np.stack(ranked, axis=1, dtype=np.float32)

    def scores_alone(self, model: Any, count: int) -> Floats:
        return np.concatenate([self.scores(model, self._test[case : case + 1]) for case in range(count)])

    def scores_padded(self, model: Any) -> Floats:
        return self.scores(model, np.append(self._test, len(self._events.items) - 3))[:-1]

    def scores_unseen(self, model: Any) -> Floats:
        return self.scores(model, len(self._events.items) - np.array([2, 1]))
