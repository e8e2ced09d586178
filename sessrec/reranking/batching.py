"""Streams a snapshot to a model as padded batches. Memory depends on the chunk size, not on the table."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray
from tqdm import tqdm

from models_py import Batch, Labels
from models_py.core.data import MISSING, PARTS, Codes, Floats, Mask, Part
from sessrec.reranking.encoding import Encoders
from sessrec.reranking.snapshot import Snapshot

CHUNK_CASES = 8192
Indexes = NDArray[np.int64]
Reader = Callable[[str], pa.ChunkedArray]  # gives a column by name, in the order of `_case`


class Chunk:
    """One table's rows for a range of cases. A column is read and encoded when a model first asks for it.

    Each array ends with one more row, the padding, so that index -1 pads.
    """

    def __init__(self, read: Reader, encoders: Encoders, part: Part, cases: range) -> None:
        self._read, self.encoders, self.part = read, encoders, part
        self._cache: dict[Any, Any] = {}
        owners = self._read("_case").to_numpy()
        edges = np.searchsorted(owners, np.arange(cases.start, cases.stop + 1))
        self._rows = slice(edges[0], edges[-1])
        self.starts, self.lengths = edges[:-1] - edges[0], np.diff(edges)

    def raw(self, name: str) -> NDArray[Any]:
        if ("raw", name) not in self._cache:
            values = self._column(name).to_numpy(zero_copy_only=False)
            if values.dtype.kind == "f":
                values = np.append(np.where(np.isfinite(values), values, np.nan), np.float32("nan"))
            else:
                values = np.append(values, np.zeros(1, values.dtype))
            self._cache["raw", name] = values
        array: NDArray[Any] = self._cache["raw", name]
        return array

    def matrix(self, names: tuple[str, ...], scaled: bool) -> Floats:
        if (scaled, names) not in self._cache:
            matrix = np.empty((self.lengths.sum() + 1, len(names)), np.float32)
            for i, name in enumerate(names):
                matrix[:, i] = self.encoders.scale(self.part, name, self.raw(name)) if scaled else self.raw(name)
            self._cache[scaled, names] = matrix
        array: Floats = self._cache[scaled, names]
        return array

    def codes(self, name: str) -> tuple[Codes, Indexes]:
        """The codes of a category or of all bags in a row, and how many each row has."""
        if ("codes", name) not in self._cache:
            values, counts = self._column(name), np.zeros(0, np.int64)
            if pa.types.is_list(values.type):
                values, counts = values.flatten(), np.append(pc.list_value_length(values).fill_null(0), 0)
            codes = np.append(self.encoders.encode(self.part, name, values), np.int32(MISSING))
            self._cache["codes", name] = codes, counts
        found: tuple[Codes, Indexes] = self._cache["codes", name]
        return found

    def _column(self, name: str) -> pa.Array:
        return self._read(name)[self._rows].combine_chunks()


class PaddedBlock:
    """Some cases of a chunk, as a `models_py.Block`."""

    def __init__(self, chunk: Chunk, cases: Indexes) -> None:
        self._chunk = chunk
        self._rows = _padded_ranges(chunk.starts[cases], chunk.lengths[cases])

    @cached_property
    def mask(self) -> Mask:
        return self._rows >= 0

    @property
    def item_keys(self) -> NDArray[np.uint64]:
        return self._chunk.raw("_item_key")[self._rows]

    def numbers(self, names: Sequence[str]) -> Floats:
        return self._chunk.matrix(tuple(names), scaled=False)[self._rows]

    def quantiles(self, names: Sequence[str]) -> Floats:
        return self._chunk.matrix(tuple(names), scaled=True)[self._rows]

    def category(self, name: str) -> Codes:
        return self._chunk.codes(name)[0][self._rows]

    def bag(self, name: str) -> Codes:
        codes, counts = self._chunk.codes(name)
        return codes[_padded_ranges((np.cumsum(counts) - counts)[self._rows], counts[self._rows])]

    def labels(self) -> Labels:
        clicked = self._chunk.raw("_is_clicked")[self._rows].argmax(axis=1).astype(np.int32)
        return Labels(clicked, self.mask & ~self._chunk.raw("_is_other_click")[self._rows])


@dataclass(frozen=True)
class SnapshotCases:
    """A range of a snapshot, as `models_py.Cases`."""

    snapshot: Snapshot
    encoders: Encoders
    cases: range

    def __len__(self) -> int:
        return len(self.cases)

    def batches(
        self, size: int, shuffle: np.random.Generator | None = None, by_length: bool = False
    ) -> Iterator[tuple[Batch, Labels]]:
        step = size * max(1, CHUNK_CASES // size)
        spans = [self.cases[first : first + step] for first in range(0, len(self.cases), step)]
        interval = 0.2 if sys.stderr.isatty() else 20
        with tqdm(total=len(self), unit=" cases", leave=False, delay=max(2, interval), mininterval=interval) as bar:
            for index in shuffle.permutation(len(spans)) if shuffle else range(len(spans)):
                readers = {part: _reader(self.snapshot, part, spans[index]) for part in PARTS}
                for batch, labels in batches_of(readers, self.encoders, spans[index], size, shuffle, by_length):
                    yield batch, labels
                    bar.update(len(labels.clicked))


def batches_of(
    readers: Mapping[Part, Reader],
    encoders: Encoders,
    cases: range,
    size: int,
    shuffle: np.random.Generator | None = None,
    by_length: bool = False,
) -> Iterator[tuple[Batch, Labels]]:
    chunks = [Chunk(readers[part], encoders, part, cases) for part in PARTS]
    order = shuffle.permutation(len(cases)) if shuffle else np.arange(len(cases))
    if by_length:
        order = order[np.argsort(chunks[PARTS.index("events")].lengths[order], kind="stable")]
    groups = np.split(order, range(size, len(order), size))
    for index in shuffle.permutation(len(groups)) if shuffle and by_length else range(len(groups)):
        blocks = [PaddedBlock(chunk, groups[index]) for chunk in chunks]
        yield Batch(*blocks), blocks[-1].labels()


def _reader(snapshot: Snapshot, part: Part, cases: range) -> Reader:
    groups = [(file, _groups_of(file, cases)) for file in map(pq.ParquetFile, snapshot.files(part))]
    return lambda name: pa.concat_tables(file.read_row_groups(wanted, [name]) for file, wanted in groups)[name]


def _groups_of(file: pq.ParquetFile, cases: range) -> list[int]:
    place = [column.path for column in file.schema].index("_case")
    bounds = (file.metadata.row_group(i).column(place).statistics for i in range(file.num_row_groups))
    return [i for i, bound in enumerate(bounds) if bound.max >= cases.start and bound.min < cases.stop]


def _padded_ranges(starts: Indexes, lengths: Indexes) -> Indexes:
    """One more axis, which counts from each start for its length and is -1 after that."""
    offsets = np.arange(max(1, lengths.max()))
    return np.where(offsets < lengths[..., None], starts[..., None] + offsets, -1)
