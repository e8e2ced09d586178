"""Shown lists on which the cheapest item is clicked, under the usual column names."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from models_py import Feature
from models_py.core.data import Floats, Kind, Part
from models_py.core.reranker import HINDSIGHT
from models_py.core.rules import COUNTERS
from sessrec.reranking.batching import SnapshotCases
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.snapshot import Snapshot

TRAIN, VALIDATION, TEST = range(960), range(960, 1088), range(1088, 1152)
LONG, UNSEEN = 1152, range(1153, 1161)  # a case with far more steps and slots; cases with new ids
SLOTS = 4


class PlantedLists:
    def __init__(self, folder: Path) -> None:
        self._random = random = np.random.default_rng(0)
        slots, steps = random.integers(SLOTS - 1, SLOTS + 1, UNSEEN.stop), random.integers(0, 4, UNSEEN.stop)
        slots[LONG], steps[LONG] = 12, 12
        self.clicked = random.integers(slots)
        cases, events, candidates = (self._rows(counts) for counts in (np.ones_like(slots), steps, slots))
        is_clicked = candidates["_place"] - 1 == self.clicked[candidates["_case"]]
        cases |= {"_slots": slots, "list_length": slots, "total_steps": steps, "filters": self._bags(cases)}
        cases["device"] = self._texts(cases, "device", 3)
        events |= {"step_number": events["_place"], "action": self._texts(events, "action", 4)} | self._items(events)
        candidates |= self._items(candidates) | {"position": candidates["_place"], "properties": self._bags(candidates)}
        candidates["price"] = np.where(is_clicked, 10, random.integers(50, 100, len(is_clicked)))
        counters = [HINDSIGHT, *(f"{scope}_{counter}" for scope in ("local", "global") for counter in COUNTERS)]
        candidates |= {name: random.poisson(1, len(is_clicked)) for name in counters}
        candidates |= {"_is_clicked": is_clicked, "_is_other_click": np.zeros_like(is_clicked)}

        self.snapshot, features = Snapshot(folder), []
        parts: dict[Part, dict[str, Any]] = {"cases": cases, "events": events, "candidates": candidates}
        for part, columns in parts.items():
            for name in (name for name in columns if not name.startswith("_")):
                kind: Kind = (
                    "bag"
                    if isinstance(columns[name], list)
                    else "category"
                    if columns[name].dtype.kind == "U"
                    else "number"
                )
                columns[name] = columns[name].astype(np.float32) if kind == "number" else columns[name]
                vocabulary = {"category": name, "bag": "(bags)"}.get(kind)
                features.append(Feature(part=part, name=name, kind=kind, group="base", vocabulary=vocabulary))
            pq.write_table(pa.table(columns), folder / f"{part}-0.parquet")
        self.encoders = Encoders.fit(self.snapshot, features, TRAIN)
        self.schema = self.encoders.model_schema

    def cases(self, span: range) -> SnapshotCases:
        return SnapshotCases(self.snapshot, self.encoders, span)

    def fit(self, model: Any) -> None:
        model.fit(self.cases(TRAIN), self.cases(VALIDATION))

    def quality(self, scores: Floats) -> float:
        return float(np.mean(scores.argmax(axis=1) == self.clicked[TEST]))

    def scores(self, model: Any, span: range = TEST) -> Floats:
        """(cases, SLOTS), with -inf for padding."""
        [(batch, _)] = self.cases(span).batches(len(span))
        scores = np.where(batch.candidates.mask, model.score(batch), -np.inf).astype(np.float32)
        return np.pad(scores, [(0, 0), (0, SLOTS)], constant_values=-np.inf)[:, :SLOTS]

    def scores_alone(self, model: Any, count: int) -> Floats:
        return np.concatenate([self.scores(model, TEST[case : case + 1]) for case in range(count)])

    def scores_padded(self, model: Any) -> Floats:
        return self.scores(model, range(TEST.start, LONG + 1))[:-1]

    def scores_unseen(self, model: Any) -> Floats:
        return self.scores(model, UNSEEN)

    def _rows(self, counts: NDArray[np.int64]) -> dict[str, Any]:
        case = np.repeat(np.arange(len(counts)), counts)
        return {"_case": case, "_place": np.arange(len(case)) - case.searchsorted(case) + 1}

    def _codes(self, rows: dict[str, Any], count: int) -> NDArray[np.int64]:
        codes: NDArray[np.int64] = self._random.integers(count, size=len(rows["_case"]))
        return np.where(rows["_case"] < UNSEEN.start, codes, codes + count)

    def _texts(self, rows: dict[str, Any], name: str, count: int) -> Any:
        return name + self._codes(rows, count).astype(str)

    def _items(self, rows: dict[str, Any]) -> dict[str, Any]:
        codes = self._codes(rows, 300) + 1
        return {"_item_key": codes.astype(np.uint64), "item_id": codes.astype(str)}

    def _bags(self, rows: dict[str, Any]) -> list[list[str]]:
        return [[f"tag{code + more}" for more in range(code % 3)] for code in self._codes(rows, 9).tolist()]
