"""Runs a bundle's statements in a DuckDB of their own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from sessrec.database import explain, identifier, parquet
from sessrec.errors import SessrecError
from sessrec.serving.compiling import Statement
from sessrec.serving.lookups import add_function, row_type


class Engine:
    """For one thread at a time."""

    def __init__(self, statement: Statement, history: Path) -> None:
        self._db = db = duckdb.connect(config={"threads": 1, "memory_limit": "2GB", "temp_directory": ""})
        given: dict[str, pa.Table] = {}
        self._given = given
        db.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'; set enable_progress_bar = false")
        for name, types in statement.inputs.items():
            add_function(db, f"_input{name}", _reader(given, name), ["integer"], duckdb.list_type(row_type(types)))
        for lookup in statement.lookups:
            lookup.register(db, history)
        for table in statement.tables:
            db.execute(f"create view {identifier(table)} as from {parquet(history / f'{table}.parquet')}")
        self._query = statement.sql
        if statement.tables:
            return
        # DuckDB 2.0 cannot run a kept plan of an as-of join twice. Within sessions, a loop join is as quick.
        db.execute(f"set asof_loop_join_threshold = {2**62}")
        if "ASOF_JOIN" not in db.execute(f"explain (format json) {statement.sql}").fetchall()[0][1]:
            db.execute(f"prepare answer as {statement.sql}")
            self._query = "execute answer"

    def __call__(self, inputs: Mapping[str, pa.Table]) -> dict[str, pa.Table]:
        self._given.update(inputs)
        try:
            result = self._db.sql(self._query).to_arrow_table()
        except duckdb.Error as error:
            raise SessrecError(explain(str(error))) from error
        return {name: pa.Table.from_struct_array(result[name].chunk(0).flatten()) for name in result.column_names}


def _reader(given: Mapping[str, pa.Table], name: str) -> Any:
    def read(_: pa.Array) -> pa.Array:
        rows = given[name].to_struct_array().combine_chunks()
        return pa.ListArray.from_arrays([0, len(rows)], rows)

    return read
