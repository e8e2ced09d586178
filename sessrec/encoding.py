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
from models_py.core.data import MISSING, PARTS, UNSEEN, Codes, Floats
from sessrec.database import connect, identifier, one_row
from sessrec.snapshot import Snapshot

QUANTILES = np.linspace(0, 1, 1000)
SCALER_CASES = 20_000  # a snapshot is shuffled, so its first cases are a sample


class Encoders(BaseModel):
    features: tuple[Feature, ...]
    longest_list: int
    vocabularies: dict[str, list[str]]
    landmarks: dict[str, list[float]]  # by "part.name": the value at each of QUANTILES

    @classmethod
    def fit(cls, snapshot: Snapshot, features: Sequence[Feature], cases: range) -> "Encoders":
        """A feature that is null in every training case is dropped."""
        kept, landmarks = [], {}
        values_by_vocabulary: dict[str, list[str]] = {}
        with connect(memory_limit="2GB") as db:
            for part in PARTS:
                rows = f"{snapshot.table(part)} where _case between {cases.start} and {cases.stop - 1}"
                for feature in (feature for feature in features if feature.part == part):
                    column = identifier(feature.name)
                    if feature.vocabulary is None:
                        finite = f"select {column} from {rows} and isfinite({column})"
                        sample = db.sql(f"{finite} and _case < {cases.start + SCALER_CASES}").fetchnumpy()[feature.name]
                        if not len(sample):
                            sample = db.sql(f"{finite} limit {SCALER_CASES}").fetchnumpy()[feature.name]
                        if len(sample):
                            landmarks[f"{part}.{feature.name}"] = np.quantile(np.sort(sample), QUANTILES).tolist()
                            kept.append(feature)
                        continue
                    values = f"select {f'unnest({column})' if feature.kind == 'bag' else column} as value from {rows}"
                    if one_row(db, f"select exists (from ({values}) where value is not null)")[0]:
                        values_by_vocabulary.setdefault(feature.vocabulary, []).append(values)
                        kept.append(feature)
            vocabularies = {
                name: db.sql(f"select distinct value from ({' union all '.join(values)}) where value is not null order by 1")
                .to_arrow_table()[0]
                .to_pylist()
                for name, values in values_by_vocabulary.items()
            }
            longest = f"select max(_slots) from {snapshot.table('cases')} where _case between ? and ?"
            longest_list = one_row(db, longest, cases.start, cases.stop - 1)[0]
        return cls(features=tuple(kept), longest_list=longest_list, vocabularies=vocabularies, landmarks=landmarks)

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
        scaled: NDArray[np.float64] = np.select([distinct == landmarks[0], distinct == landmarks[-1]], [0, 1], (upper + lower) / 2)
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
