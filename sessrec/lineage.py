"""The SQL that built the stored tables, as dbt's `record_model` hook noted it."""

import hashlib
import json
from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel

from sessrec.database import Connection, one_row
from sessrec.errors import SessrecError

LIST_MARTS = ("subsessions", "subsession_events", "subsession_candidates")
NEXT_MARTS = ("next_items", "next_item_candidates", "trending_candidates", "user_histories")
QUERY_VIEW = "chosen_cases"  # the name of a `--table` that is a query
BUILT = ("raw_events", *LIST_MARTS, *NEXT_MARTS)


class SqlModel(BaseModel, frozen=True):
    name: str
    code: str | None  # None for a table that was not made by a kept query
    parents: tuple[str, ...] = ()
    is_view: bool = True
    tags: tuple[str, ...] = ()
    stamp: str = ""
    column_meta: dict[str, dict[str, Any]] = {}
    settings: dict[str, Any] = {}

    @property
    def is_history(self) -> bool:
        return "history" in self.tags

    @property
    def is_raw(self) -> bool:
        return "raw" in self.tags


Lineage = dict[str, SqlModel]  # parents come before their children


class StaleTablesError(SessrecError):
    """The stored tables are missing, or are not all of one build."""


def read_lineage(db: Connection, names: Iterable[str]) -> Lineage:
    """The named tables and all that they were built from."""
    existing = {row[0].lower() for row in db.sql("select table_name from information_schema.tables").fetchall()}
    records = db.sql("from sessrec_models").to_arrow_table().to_pylist() if "sessrec_models" in existing else []
    by_stamp = {record["stamp"]: record for record in records}
    current = {record["name"].lower(): record for record in records if record["is_current"]}
    probe = one_row(db, "select hash('sessrec')")[0]
    lineage: Lineage = {}

    def add(record: dict[str, Any]) -> None:
        name = record["name"]
        if name in lineage and lineage[name].stamp == record["stamp"]:
            return
        parents = [by_stamp[stamp] for stamp in record["parent_stamps"]]
        # A view reads its parents as they are now, and a table holds them as they were.
        if name in lineage or (record["is_view"] and not all(parent["is_current"] for parent in parents)):
            raise StaleTablesError(
                f"The tables come from two different builds: the last one stopped before it was whole ({name}). "
                "Finish it with: dbt run"
            )
        if record["hash_probe"] != probe:
            raise StaleTablesError("The tables hold keys from another DuckDB version. Rebuild them with: dbt run")
        for parent in parents:
            add(parent)
        stored = {key: json.loads(record[key]) for key in ("column_meta", "settings")}
        lineage[name] = SqlModel(**(record | stored), parents=tuple(parent["name"] for parent in parents))

    def add_named(name: str) -> None:
        if name.lower() not in existing or (name in BUILT and name not in current):
            advice = "Build it with: dbt run" if name in BUILT else 'List the tables with: sessrec sql "show tables"'
            raise StaleTablesError(f"There is no table {name}. {advice}")
        if name.lower() in current:
            return add(current[name.lower()])
        views = db.execute("select sql from duckdb_views() where lower(view_name) = lower(?)", [name]).fetchall()
        code = _view_query(views[0][0]) if views else None
        parents = [table for table in tables_in(db, code or "") if table in existing and table != name.lower()]
        for parent in parents:
            add_named(parent)
        lineage[name] = SqlModel(name=name, code=code, parents=tuple(parents))
        return None

    for name in names:
        add_named(name)
    return lineage


def ancestors(lineage: Lineage, names: Iterable[str]) -> Lineage:
    """The part of `lineage` that the named models need, themselves included."""
    needed = set(names)
    for model in reversed(lineage.values()):
        if model.name in needed:
            needed.update(model.parents)
    return {name: model for name, model in lineage.items() if name in needed}


def fingerprint(lineage: Lineage) -> str:
    """Changes when a row of the log or of the item files does."""
    return "-".join(sorted(model.stamp for model in lineage.values() if model.is_raw))


def sql_stamp(lineage: Lineage) -> str:
    """Changes when the log or any of the SQL does."""
    return hashlib.sha256("".join(model.stamp or model.code or "" for model in lineage.values()).encode()).hexdigest()


def name_table(db: Connection, table: str, view: str = QUERY_VIEW) -> str:
    """The name of `table`, which may also be a query."""
    if table.lower().split()[:1] not in (["select"], ["with"], ["from"]):
        return table.lower()
    db.execute(f"create or replace temp view {view} as {table}")
    return view


def _view_query(statement: str) -> str:
    """DuckDB stores a view as `CREATE VIEW name [(columns)] AS query;`."""
    head, query = statement.rstrip("; \n").split(" AS ", 1)
    return f"select * from ({query}) as named{head[head.index(' (') :]}" if head.endswith(")") else query


def tables_in(db: Connection, query: str) -> list[str]:
    tables = one_row(db, "select json_extract_string(json_serialize_sql(?::varchar), '$..table_name')", query)[0]
    return sorted({table.lower() for table in tables})
