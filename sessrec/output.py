"""Writes a result to a CSV or Parquet file, whole or not at all."""

from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from sessrec.database import Connection, identifier, literal
from sessrec.errors import SessrecError

# What a spreadsheet would run. An id that merely starts with a dash is left as it is.
FORMULA = literal(r"^\s*(=|[-+@].*[(|!+*/=])")


def check_target(target: Path) -> None:
    if target.suffix.lower() not in (".csv", ".parquet"):
        raise SessrecError(f"{target} must end in .csv or .parquet.")
    if not target.absolute().parent.is_dir():
        raise SessrecError(f"There is no folder {target.parent}. Make it first.")


def write(db: Connection, rows: duckdb.DuckDBPyRelation, target: Path) -> None:
    check_target(target)
    with TemporaryDirectory(dir=target.absolute().parent, prefix=".sessrec-") as folder:
        draft = Path(folder) / "draft"
        if target.suffix.lower() == ".parquet":
            rows.write_parquet(str(draft))
        else:
            _as_text(db, rows).write_csv(str(draft), header=True)
        draft.replace(target)


def _as_text(db: Connection, rows: duckdb.DuckDBPyRelation) -> duckdb.DuckDBPyRelation:
    """Puts an apostrophe before each cell and header that a spreadsheet would take for a formula."""

    def guarded(text: str) -> str:
        return f"if(regexp_matches({text}, {FORMULA}), '''' || {text}, {text})"

    headers = db.sql(f"select {', '.join(guarded(literal(name)) for name in rows.columns)}").fetchall()[0]
    cells = (guarded(f"#{place}") if kind.id == "varchar" else f"#{place}" for place, kind in enumerate(rows.types, 1))
    return rows.project(
        ", ".join(f"{cell} as {identifier(header)}" for cell, header in zip(cells, headers, strict=True))
    )
