"""Runs kept SQL again, without dbt, as temporary tables that hide the stored ones."""

import logging
from collections.abc import Collection

import duckdb

from sessrec.database import Connection, explain, identifier, literal
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage, StaleTablesError, ancestors, read_lineage

log = logging.getLogger("sessrec")
CUTOFFS = ("split_cutoffs", "next_item_cutoffs")


def replay(db: Connection, lineage: Lineage, *, with_history: bool = False) -> None:
    """Compute the session models from whatever `raw_events` now names, and on request the history too."""
    for model in lineage.values():
        if model.code is None or model.is_raw or model.name in CUTOFFS or (model.is_history and not with_history):
            continue
        # As a view, history would follow the session models when they move on to a request's rows.
        kind = "view" if model.is_view and not model.is_history else "table"
        db.execute(f"create or replace temp {kind} {identifier(model.name)} as {model.code}")


def read_cutoffs(db: Connection, table: str) -> dict[str, str | None]:
    cutoffs: dict[str, str | None] = db.sql(f"select columns(*)::varchar from {table}").to_arrow_table().to_pylist()[0]
    return cutoffs


def select_cutoffs(cutoffs: dict[str, str | None]) -> str:
    values = (f"{literal(time) if time else 'null'}::timestamp as {identifier(name)}" for name, time in cutoffs.items())
    return f"select {', '.join(values)}"


def restore(db: Connection, lineage: Lineage, cutoffs: dict[str, str | None]) -> None:
    """Make the cut-offs a run's own, and the history what its SQL gives on the workspace's log."""
    [table] = (name for name in CUTOFFS if name in lineage)
    db.execute(f"create or replace temp table {table} as {select_cutoffs(cutoffs)}")
    history = [name for name, model in lineage.items() if model.is_history and name != table]
    if _is_stored(db, lineage, history):
        return
    log.info("The stored history was not built by this run's SQL, so it is being computed again.")
    try:
        replay(db, ancestors(lineage, history), with_history=True)
    except duckdb.Error as error:
        raise SessrecError(
            "The history that this run needs is gone: its SQL no longer runs on the workspace's log. "
            f"Train again, or put the earlier log back and run dbt run.\n{explain(str(error))}"
        ) from error


def _is_stored(db: Connection, lineage: Lineage, names: Collection[str]) -> bool:
    try:
        stored = read_lineage(db, names)
    except StaleTablesError:
        return False
    wanted = ancestors(lineage, names).values()
    if any(model.is_view for model in stored.values() if model.is_history):
        return False  # it would read the request in the log's place
    return all(model.name in stored and (model.is_raw or stored[model.name].code == model.code) for model in wanted)
