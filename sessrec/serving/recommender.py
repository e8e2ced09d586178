"""Answers `Recommend` requests."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from models_py import Prefixes
from models_py.core.data import Codes, Floats
from models_py.core.recommender import Wanted
from models_py.core.sessions import Events, Indexes
from sessrec.database import Connection
from sessrec.next_item.reading import Vocabulary
from sessrec.next_item.store import RETRIEVED, TRENDING_WIDTH, describing, in_place
from sessrec.run import Run
from sessrec.serving.answering import FAULTS, Answer, Answerer
from sessrec.serving.compiling import Statement, fold
from sessrec.serving.engine import Engine
from sessrec.serving.requests import Asked, Recommend
from sessrec.tasks import every_case

PAIRS = {"_row": "bigint", "_place": "bigint", "next_item_key": "ubigint", "item_id": "varchar"}
# Where sessions are cut by gaps, a request may hold several. It asks about the latest.
LAST_PREFIXES = """
    select next_item_key, session_key, _file::bigint as _case
    from int_prefixes inner join raw_events on int_prefixes.row_id = raw_events.rowid
    where target_item_id is null
    qualify row_number() over (partition by _case order by int_prefixes.event_time desc) = 1
"""
OF_SESSION = "select _case, {} as _place, item_id from {} inner join _asked using (session_key)"
TRENDING = """
    select _case, generate_subscripts(item_ids, 1) as _place, unnest(item_ids) as item_id
    from trending_candidates inner join _asked using (next_item_key)
"""
SHALLOW = 50  # a model may look further for a longer answer, so longer ones are not batched with these


class NextItemAnswerer(Answerer):
    request_type, path = Recommend, "recommend"

    @staticmethod
    def compile(db: Connection, run: Run, raw: dict[str, str]) -> dict[str, Statement]:
        vocabulary = run.encoders(Vocabulary)
        model = run.new_model(vocabulary.catalogue)
        outputs = {
            "faults": FAULTS,
            "cases": "from _asked",
            "events": OF_SESSION.format("item_number", "int_item_events"),
        }
        if model.reads_users():
            outputs["earlier"] = OF_SESSION.format("event_number", "user_histories")
        if model.reads_store:
            outputs["trending"] = TRENDING
        statements = {"features": fold(db, run, outputs, {"raw_events": raw}, {"_asked": LAST_PREFIXES})}
        if model.reads_store:
            own = vocabulary.features[: len(vocabulary.features) - len(vocabulary.case_features)]
            extra = {
                "_cases": every_case(db, run, set(vocabulary.case_features)),
                RETRIEVED: "select next_item_key, item_id from _pairs",
            }
            outputs = {"described": describing(vocabulary.features, own)}
            statements["candidates"] = fold(db, run, outputs, {"raw_events": raw, "_pairs": PAIRS}, extra)
        return statements

    @staticmethod
    def reads(run: Run) -> list[str]:
        vocabulary = run.encoders(Vocabulary)
        model = run.new_model(vocabulary.catalogue)
        return [*vocabulary.features * model.reads_store, *["earlier"] * model.reads_users()]

    def load(self) -> None:
        vocabulary = self.run.encoders(Vocabulary)
        self.model = self.run.load_model(vocabulary.catalogue)
        self.ids = pa.array([None, *vocabulary.items], pa.string())
        self.codes = {item: code for code, item in enumerate(vocabulary.items, 1)}

    def answer(self, batch: Sequence[Asked]) -> list[Answer]:
        requests: list[Recommend] = [asked.request for asked in batch]
        found = self.read(batch)
        cases = found["cases"].sort_by("_case")
        numbers = cases["_case"].to_numpy()
        answers = {number: self._popular(requests[number]) for number in {*range(len(batch))} - {*numbers}}
        if not len(cases):
            return [answers[number] for number in range(len(batch))]

        parts = {
            name: found[name].sort_by([("_case", "ascending"), ("_place", "ascending")])
            for name in found.keys() & {"events", "earlier", "trending"}
        }
        texts = {name: table["item_id"].to_pylist() for name, table in parts.items()}
        newer = sorted({item for items in texts.values() for item in items if item not in self.codes})
        newer_codes = {item: code for code, item in enumerate(newer, len(self.ids))}

        def encode(items: Iterable[object]) -> Codes:
            return np.array([self.codes.get(item) or newer_codes.get(item, 0) for item in map(str, items)], np.int32)

        def spans(name: str) -> NDArray[Any]:
            owners = parts[name]["_case"].to_numpy() if name in parts else numbers[:0]
            return np.column_stack([owners.searchsorted(numbers, "left"), owners.searchsorted(numbers, "right")])

        ids = pa.concat_arrays([self.ids, pa.array(newer, pa.string())])
        starts, stops = spans("events").T
        store = None
        if "trending" in parts:
            trending = np.zeros((len(cases), max(TRENDING_WIDTH, np.diff(spans("trending")).max())), np.int32)
            rows = numbers.searchsorted(parts["trending"]["_case"].to_numpy())
            trending[rows, parts["trending"]["_place"].to_numpy() - 1] = encode(texts["trending"])
            store = _Store(self.engines["candidates"], found["raw_events"], cases, stops - 1, trending, ids)
        events = Events(
            encode(texts["events"]),
            np.repeat(starts, stops - starts),
            encode(texts.get("earlier", ())),
            np.repeat(spans("earlier"), stops - starts, axis=0),
            len(ids),
            store,
        )
        by_end = dict(zip((stops - 1).tolist(), numbers.tolist(), strict=True))
        for depth in {max(SHALLOW, requests[number].top) for number in numbers}:
            group = {
                end: requests[number] for end, number in by_end.items() if max(SHALLOW, requests[number].top) == depth
            }
            wanted = Wanted(
                max(request.top for request in group.values()),
                allowed={end: encode(request.allow) for end, request in group.items() if request.allow is not None},
                excluded={end: encode(request.exclude) for end, request in group.items() if request.exclude},
            )
            ranked = self.model.recommend(Prefixes(events, np.array([*group])), wanted)
            for (end, request), items, scores in zip(group.items(), *ranked, strict=True):
                kept = np.flatnonzero(items[: request.top])
                answers[by_end[end]] = Answer(ids.take(items[kept]).to_pylist(), scores[kept].tolist())
        return [answers[number] for number in range(len(batch))]

    def _popular(self, request: Recommend) -> Answer:
        """For a session with no item yet, which no model was trained on. The score is 1 over the rank."""
        excluded, allowed = set(map(str, request.exclude)), dict.fromkeys(map(str, request.allow or ()))
        items = [item for item in self.popular if request.allow is None or item in allowed]
        items = [item for item in dict.fromkeys([*items, *allowed]) if item not in excluded][: request.top]
        return Answer(items, [1 / rank for rank in range(1, len(items) + 1)])


@dataclass(frozen=True)
class _Store:
    """A `models_py` Store over one batch."""

    engine: Engine
    raw_events: pa.Table
    cases: pa.Table
    ends: Indexes
    trending_items: Codes
    ids: pa.Array

    def trending(self, ends: Indexes) -> Codes:
        return self.trending_items[self.ends.searchsorted(ends)]

    def describe(self, ends: Indexes, items: Codes) -> Floats:
        row, place = np.nonzero(items)
        keys = self.cases["next_item_key"].take(self.ends.searchsorted(ends)[row])
        pairs = pa.table([row, place, keys, self.ids.take(items[row, place])], names=[*PAIRS])
        return in_place(self.engine({"raw_events": self.raw_events, "_pairs": pairs})["described"], items)
