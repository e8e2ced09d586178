"""Describes files to the `read_files` macro, and runs that macro outside dbt."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from sessrec.database import Connection, column_types, exact_path, identifier
from sessrec.errors import SessrecError
from sessrec.logs.dialect import csv_options
from sessrec.logs.names import plain
from sessrec.logs.nesting import nested_fields, text_type
from sessrec.workspace import TEMPLATE

Log = str | Path | pd.DataFrame
BOOKKEEPING = ("_file", "_row_hash", "_fault", "_origin")
COMPRESSIONS = (".gz", ".zst")
FORMATS = {".parquet": "parquet", ".pq": "parquet", ".json": "json", ".jsonl": "json", ".ndjson": "json"}
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".inter", ".item", ".dat", ".data")


@dataclass(frozen=True)
class Source:
    path: str  # a pattern, so that a file dropped into a folder is read by the next build
    format: str
    options: dict[str, Any] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)  # SQL for each column, if they are not the file's own

    def as_setting(self, root: Path) -> dict[str, Any]:
        """A file inside the workspace is named from its root, so that the two can move together."""
        inside = Path(self.path).is_relative_to(exact_path(root))
        path = str(Path(self.path).relative_to(exact_path(root))) if inside else self.path
        return {name: value for name, value in (asdict(self) | {"path": path}).items() if value}


def as_list(logs: Log | Sequence[Log] | None) -> list[Log]:
    return [] if logs is None else [logs] if isinstance(logs, str | Path | pd.DataFrame) else list(logs)


def describe(db: Connection, logs: Iterable[Log], frames_to: Path, encoding: str) -> list[Source]:
    """Sources in order of file name. A DataFrame is first saved as Parquet, named after `frames_to`."""
    sources = []
    for number, log in enumerate(logs):
        if isinstance(log, pd.DataFrame):
            frame, log = log, Path(f"{frames_to}-{number:03}.parquet")
            log.parent.mkdir(parents=True, exist_ok=True)
            # pandas turns whole-number ids into floats when one is missing.
            db.from_df(frame.convert_dtypes().reset_index(drop=not any(frame.index.names))).write_parquet(str(log))
        pattern, files = _expand(Path(log).expanduser().absolute())
        each = [_describe_file(db, file, encoding) for file in files]
        alike = all(replace(source, path=pattern or "") == replace(each[0], path=pattern or "") for source in each)
        sources += [replace(each[0], path=pattern)] if pattern and alike else each
    return sorted(sources, key=lambda source: source.path)


def select(sources: Sequence[Source]) -> str:
    return " union all by name ".join(f"from ({_macros().read_files(source)})" for source in sources)


def load(db: Connection, sources: Sequence[Source], table: str) -> None:
    db.execute(f"create or replace temp table {table} as {select(sources)}")
    if any(source.format == "csv" for source in sources):
        db.execute(_macros().keep_unreadable_lines(table))


def own_columns(db: Connection, relation: str) -> list[str]:
    return [name for name in column_types(db, relation) if name not in BOOKKEEPING]


def in_columns_of(
    db: Connection, model: Source | Sequence[str], sources: Sequence[Source], needed: Iterable[str] = ()
) -> list[Source]:
    """The sources with their columns spelt as `model` spells them: `Session ID` becomes `session_id`."""
    wanted = own_columns(db, f"({select([model])})") if isinstance(model, Source) else model
    spelling = {plain(name): name for name in wanted}
    aligned = []
    for source in sources:
        own = own_columns(db, f"({select([source])})")
        names = {name: name if name in wanted else spelling.get(plain(name), name) for name in own}
        if missing := [name for name in needed if name not in names.values()]:
            raise SessrecError(
                f"{source.path} has no column {missing[0]}. Found: "
                f"{', '.join(own)}.\n"
                "Give it the same columns as the log."
            )
        fields = {new: source.fields.get(old, identifier(old)) for old, new in names.items()}
        aligned.append(source if list(names.values()) == own else replace(source, fields=fields))
    return aligned


def _expand(path: Path) -> tuple[str | None, list[Path]]:
    """The files that a path names, and one pattern for just those if there is one."""
    if path.is_file():
        return None, [path.resolve()]
    if path.is_dir():
        found = (
            file
            for file in path.resolve().rglob("*")
            if not any(part.startswith((".", "_")) for part in file.relative_to(path.resolve()).parts)
        )
        files = sorted(file for file in found if file.is_file() and _suffix(file) in (*FORMATS, *TEXT_SUFFIXES))
        if not files:
            raise SessrecError(
                f"{path} holds no CSV, TSV, Parquet or JSON Lines file. Name the log's files themselves."
            )
        nested = any(file.parent != path.resolve() for file in files)
        ending = _suffix(files[0]) + (files[0].suffix if files[0].suffix in COMPRESSIONS else "")
        pattern = f"{exact_path(path.resolve())}/{'**/' if nested else ''}[!._]*{ending}"
    else:
        pattern, files = str(path), []
    matches = sorted(Path(name) for name in glob.glob(pattern, recursive=True) if Path(name).is_file())  # noqa: PTH207
    if not (files or matches):
        raise SessrecError(f"There is no file {path}. Check the path.")
    return (pattern, matches) if not files or files == matches else (None, files)


def _suffix(file: Path) -> str:
    return (file.with_suffix("") if file.suffix in COMPRESSIONS else file).suffix.lower()


def _describe_file(db: Connection, file: Path, encoding: str) -> Source:
    path, kind = exact_path(file), FORMATS.get(_suffix(file), "csv")
    if _suffix(file) in (".xlsx", ".xls", ".zip", ".pkl", ".pickle"):
        raise SessrecError(f"{file} is not a format that sessrec reads. Save it as CSV, Parquet or JSON Lines.")
    if not file.stat().st_size:
        raise SessrecError(f"{file} is empty. Name a file that has a header and rows.")
    if kind == "csv":
        source = Source(path, kind, csv_options(file, encoding))
    else:
        whole_file = ", sample_size = -1, map_inference_threshold = -1" if kind == "json" else ""
        found = db.sql(f"from read_{kind}(?, hive_partitioning = false {whole_file})", params=[path])
        types = dict(zip(found.columns, found.types, strict=True))
        # Left to itself, the JSON reader would guess whether 01-02-2024 is in January.
        options = {"columns": {name: text_type(each) for name, each in types.items()}} if kind == "json" else {}
        source = Source(path, kind, options, nested_fields(types))
    names = own_columns(db, f"({select([source])})")
    if not source.fields and "rowid" in map(str.lower, names):  # would hide DuckDB's own, which gives the file order
        return replace(
            source, fields={f"log_{name}" if name.lower() == "rowid" else name: identifier(name) for name in names}
        )
    return source


@cache
def _macros() -> Any:
    folder = TEMPLATE / "dbt_project" / "macros"
    text = "".join((folder / name).read_text(encoding="utf-8") for name in ("quoting.sql", "read_files.sql"))
    return jinja2.Template(text).module
