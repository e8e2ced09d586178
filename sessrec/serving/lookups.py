"""History as sorted files, in which a key's rows are found in logarithmic time however long the log is."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import list_type, sqltype
from numpy.typing import NDArray
from pydantic import BaseModel

from sessrec.database import Connection, identifier


class Lookup(BaseModel, frozen=True):
    """A SQL function of a hash of the keys. It gives all their rows or, as of a time, the latest one before it."""

    table: str
    keys: tuple[str, ...]
    is_as_of: bool
    types: dict[str, str]  # of the table's columns

    @property
    def name(self) -> str:
        return "_".join(["_latest" if self.is_as_of else "_all", self.table, "by", *self.keys])

    def key_of(self, values: list[str]) -> str:
        typed = (f"cast({value} as {self.types[key]})" for key, value in zip(self.keys, values, strict=True))
        return f"hash({', '.join(typed) or 0})"

    def write(self, db: Connection, rows: str, folder: Path) -> None:
        """`rows` is a query with the table's columns."""
        time = ", epoch_us(known_at) as _time" if self.is_as_of else ""
        known = " and ".join(f"{name} is not null" for name in [*self.keys, "known_at" if self.is_as_of else "1"])
        query = f"select {self.key_of([*self.keys])} as _key {time}, stored as _row from ({rows}) as stored"
        table = db.sql(f"{query} where {known} order by _key {', _time' * self.is_as_of}").to_arrow_table()
        with pa.ipc.new_file(str(folder / f"{self.name}.arrow"), table.schema) as file:
            file.write_table(table.combine_chunks())

    def register(self, db: Connection, folder: Path) -> None:
        """The file is mapped, not read: only the pages that requests touch are ever in memory."""
        table = pa.ipc.open_file(pa.memory_map(str(folder / f"{self.name}.arrow"))).read_all()
        *order, rows = (each.chunk(0) if each.num_chunks == 1 else each.combine_chunks() for each in table.columns)
        keys, *times = (each.to_numpy() for each in order)

        def span(wanted: pa.ChunkedArray) -> tuple[NDArray[Any], NDArray[Any]]:
            hashes = wanted.to_numpy()
            return keys.searchsorted(hashes, "left"), keys.searchsorted(hashes, "right")

        def every(wanted: pa.ChunkedArray) -> pa.Array:
            first, stop = span(wanted)
            offsets = np.append(0, np.cumsum(stop - first))
            places = np.repeat(first - offsets[:-1], stop - first) + np.arange(offsets[-1])
            return pa.ListArray.from_arrays(offsets, rows.take(places))

        def latest(wanted: pa.ChunkedArray, until: pa.ChunkedArray) -> pa.Array:
            first, stop = span(wanted)
            found = _first_not_before(times[0], first, stop, until.to_numpy())
            return rows.take(pa.array(found - 1, mask=found == first))

        row = row_type(self.types)
        if self.is_as_of:
            add_function(db, self.name, latest, ["ubigint", "bigint"], row)
        else:
            add_function(db, self.name, every, ["ubigint"], list_type(row))


def row_type(types: dict[str, str]) -> Any:
    return sqltype(f"struct({', '.join(f'{identifier(name)} {kind}' for name, kind in types.items())})")


def add_function(db: Connection, name: str, function: Any, takes: list[Any], gives: Any) -> None:
    """With side effects, so that DuckDB neither repeats a call nor keeps its result in a plan."""
    options: dict[str, Any] = {"type": "arrow", "null_handling": "special", "side_effects": True}
    db.create_function(name, function, takes, gives, **options)


def _first_not_before(
    times: NDArray[Any], first: NDArray[Any], stop: NDArray[Any], until: NDArray[Any]
) -> NDArray[Any]:
    """A binary search in each span at once. Most requests are later than all of history, and need none."""
    low, high = first.copy(), stop.copy()
    active = np.flatnonzero(low < high)
    middle = high[active] - 1
    while len(active):
        is_before = times[middle] < until[active]
        low[active], high[active] = (
            np.where(is_before, middle + 1, low[active]),
            np.where(is_before, high[active], middle),
        )
        active = active[low[active] < high[active]]
        middle = (low[active] + high[active]) // 2
    return low
