"""Vocabularies and quantile scalers, fitted on training cases alone."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pydantic import BaseModel

from models_py import Feature, Schema
from models_py.core.data import MISSING, UNSEEN, Codes, Floats
from sessrec.database import Connection, connect, identifier, one_row
from sessrec.reranking.snapshot import Snapshot

QUANTILES = np.linspace(0, 1, 1000)
SCALER_ROWS = 500_000  # a snapshot is shuffled, so its first rows are a sample
COMMON_VALUES = 32


class Encoders(BaseModel):
    features: tuple[Feature, ...]
    longest_list: int
    vocabularies: dict[str, list[str]]
    landmarks: dict[str, list[float]]  # by "part.name": the value at each of QUANTILES

    @classmethod
    def fit(
        cls, snapshot: Snapshot, features: Sequence[Feature], cases: range, min_max: Sequence[str] = ()
    ) -> "Encoders":
        """A feature that is null in every training case is dropped."""
        kept, landmarks, counts = [], {}, {}
        within = _within(cases)
        with connect(gigabytes=2) as db:
            for feature in features:
                rows = f"{snapshot.table(feature.part)} {within}"
                if feature.kind == "number" and (marks := _landmarks(db, identifier(feature.name), rows)):
                    evenly = np.linspace(marks[0], marks[-1], len(marks)).tolist()
                    landmarks[f"{feature.part}.{feature.name}"] = (
                        evenly if {feature.name, feature.group} & {*min_max} else marks
                    )
                    kept.append(feature)
                elif feature.kind != "number" and (values := _commonest_first(db, feature, rows)):
                    counts[feature] = values
            longest_list = one_row(db, f"select max(_slots) from {snapshot.table('cases')} {within}")[0]
        codes: dict[str, dict[str, int]] = {}
        for feature, values in counts.items():
            vocabulary = codes.setdefault(feature.vocabulary or "", {})
            in_order = [vocabulary.setdefault(value, len(vocabulary) + UNSEEN + 1) for value in values]
            kept.append(
                feature.model_copy(update={"common_codes": tuple(in_order[: COMMON_VALUES * (feature.kind == "bag")])})
            )
        vocabularies = {name: list(vocabulary) for name, vocabulary in codes.items()}
        return cls(features=tuple(kept), longest_list=longest_list, vocabularies=vocabularies, landmarks=landmarks)

    def with_new_items(self, snapshot: Snapshot, cases: range) -> "Encoders":
        """Every code and scale stays as it is, and the items of these cases that had no code get the next ones."""
        vocabularies = dict(self.vocabularies)
        with connect(gigabytes=2) as db:
            for feature in (each for each in self.features if each.vocabulary == "item_id"):
                rows = f"{snapshot.table(feature.part)} {_within(cases)}"
                vocabularies["item_id"] = [
                    *dict.fromkeys(vocabularies["item_id"] + _commonest_first(db, feature, rows))
                ]
        return Encoders(**dict(self) | {"vocabularies": vocabularies})

    @property
    def model_schema(self) -> Schema:
        sizes = {name: len(values) + UNSEEN + 1 for name, values in self.vocabularies.items()}
        return Schema(features=self.features, vocabulary_sizes=sizes, longest_list=self.longest_list)

    def scale(self, part: str, name: str, values: Floats) -> Floats:
        """As scikit-learn's QuantileTransformer: a value that fills several quantiles gets their middle."""
        landmarks = np.array(self.landmarks[f"{part}.{name}"])
        distinct, places = np.unique(values, return_inverse=True)
        upper = np.interp(distinct, landmarks, QUANTILES)
        lower = -np.interp(-distinct, -landmarks[::-1], -QUANTILES[::-1])
        scaled: NDArray[np.float64] = np.select(
            [distinct == landmarks[0], distinct == landmarks[-1]], [0, 1], (upper + lower) / 2
        )
        return scaled.astype(np.float32)[places]

    def encode(self, part: str, name: str, values: pa.Array) -> Codes:
        distinct = pc.dictionary_encode(values)
        found = self._indexes[part, name].get_indexer(distinct.dictionary.to_numpy(zero_copy_only=False))
        codes = np.append(np.where(found < 0, UNSEEN, found + UNSEEN + 1), MISSING).astype(np.int32)
        encoded: Codes = codes[distinct.indices.fill_null(-1).to_numpy()]
        return encoded

    @cached_property
    def _indexes(self) -> dict[tuple[str, str], "pd.Index[str]"]:
        indexes = {name: pd.Index(values, dtype=object) for name, values in self.vocabularies.items()}
        return {(each.part, each.name): indexes[each.vocabulary] for each in self.features if each.vocabulary}


def _within(cases: range) -> str:
    return f"where _case between {cases.start} and {cases.stop - 1}"


def _landmarks(db: Connection, column: str, rows: str) -> list[float]:
    sample = db.sql(f"select {column} from {rows} and isfinite({column}) limit {SCALER_ROWS}").to_arrow_table()[0]
    return np.quantile(np.sort(sample), QUANTILES).tolist() if len(sample) else []


def _commonest_first(db: Connection, feature: Feature, rows: str) -> list[str]:
    values = f"unnest({identifier(feature.name)})" if feature.kind == "bag" else identifier(feature.name)
    counted = f"select _value from (select {values} as _value from {rows}) where _value is not null group by 1"
    found: list[str] = db.sql(f"{counted} order by count(*) desc, 1").to_arrow_table()[0].to_pylist()
    return found
