"""Short-lived DuckDB connections, whose errors read as advice."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import pandas as pd
import psutil

from sessrec.errors import SessrecError

Connection = duckdb.DuckDBPyConnection


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="sessrec-") as folder:
        yield Path(folder)


@contextmanager
def connect(file: Path | None = None, *, write: bool = False, gigabytes: float = 5) -> Iterator[Connection]:
    """A connection to `file`, or to no file. Temporary tables can be made either way, and hide stored ones."""
    if parent := os.environ.get("SESSREC_SPILL_FOLDER"):
        Path(parent).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="sessrec-", dir=parent) as spill:
        try:
            settings = {
                "temp_directory": spill,
                "memory_limit": os.environ.get("SESSREC_MEMORY_LIMIT")
                or f"{int(min(gigabytes * 1e9, psutil.virtual_memory().total / 2))}B",
            }
            with duckdb.connect(config={**settings}) as db:
                db.execute("set TimeZone = 'UTC'; set Calendar = 'gregorian'; set enable_progress_bar = false")
                if file is not None:
                    db.execute(f"attach {literal(str(file))} as sessrec (read_only {not write}); use sessrec")
                yield db
        except duckdb.Error as error:
            raise SessrecError(explain(str(error))) from error


def explain(message: str) -> str:
    """DuckDB's message without the quoted SQL, and with the fix where it is known."""
    if "Could not set lock" in message:
        holder = re.search(r"PID \d+", message)
        return (
            f"The database is locked by another process{f' ({holder.group()})' if holder else ''}. "
            "Wait for the build, or close the shell or notebook that has it open, and try again."
        )
    message = re.split(r"\n\s*LINE \d+:", message)[0].strip()
    if sniffed := re.search(r'Error when sniffing file "(.*)"', message):
        return f"{sniffed.group(1)} cannot be split into columns. Look for an unclosed quote or for mixed line ends."
    if "No files found" in message:
        message += "\nPut the file back, or correct its path in dbt_project.yml."
    if re.search(r"max_temp_directory_size|duckdb_temp_.*No space left", message, re.DOTALL):
        return (
            "The folder that DuckDB spills to is full. Free some of its disk, or name a folder on a larger one with: "
            "export SESSREC_SPILL_FOLDER=FOLDER"
        )
    if "Out of Memory" in message:
        cause = message[message.index("Out of Memory") :].splitlines()[0]
        return f"{cause}\nAllow DuckDB more, for example with: export SESSREC_MEMORY_LIMIT=16GB"
    if "No space left" in message:
        message += "\nThe disk is full. Free some space and try again."
    return re.sub(r"^(Invalid Input|IO) Error: ", "", message)


def one_row(db: Connection, query: str, *parameters: object) -> tuple[Any, ...]:
    return db.execute(query, parameters).fetchall()[0]


def frame(db: Connection, query: str) -> pd.DataFrame:
    return db.execute(query).df()


def column_types(db: Connection, relation: str) -> dict[str, str]:
    return {row[0]: row[1] for row in db.execute(f"describe select * from {relation}").fetchall()}


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str | Path) -> str:
    return "'" + str(text).replace("'", "''") + "'"


def exact_path(path: Path) -> str:
    """The path as a pattern that matches it alone, since DuckDB's readers expand `*`, `?` and `[`."""
    return re.sub(r"([*?[])", r"[\1]", str(path))


def parquet(*paths: Path) -> str:
    files = ", ".join(literal(exact_path(path)) for path in paths)
    return f"(from read_parquet([{files}], hive_partitioning = false))"
