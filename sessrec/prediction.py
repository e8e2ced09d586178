"""Answers for new sessions, from a run's own SQL and model."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sessrec import project_file
from sessrec.database import Connection, column_types, connect, frame, identifier, literal, one_row, scratch_folder
from sessrec.errors import SessrecError
from sessrec.logs import sources
from sessrec.logs.sample import Sample
from sessrec.logs.sources import Log
from sessrec.output import check_target, write
from sessrec.replay import replay, restore
from sessrec.run import Run, find_run
from sessrec.tasks import Request, task_named
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def predict(
    logs: Log | Sequence[Log],
    run: str | Run | None = None,
    *,
    top: int | None = None,
    format: str = "long",
    explain: bool = False,
    exclude_seen: bool = False,
    eligible: Log | None = None,
    output: str | Path | None = None,
    encoding: str = "utf-8",
    workspace: Location = None,
) -> pd.DataFrame:
    """Each session gets the features that a build would give had it alone been appended to the workspace's log.

    A re-ranker ranks the whole list, or its `top` items, for every click with no item and every list with no click.
    With `explain`, `reasons` names the three features that moved an item most against the rest of its list.

    A next-item model gives the `top` items, 20 by default, after each session's last event. They can be kept to
    those that the session has not seen, and to the `eligible` ones.
    """
    if output is not None:
        check_target(Path(output))
    home = Workspace.find(workspace)
    chosen = find_run(home, run)
    chosen.require_causal()
    with scratch_folder() as scratch:
        opened = _with_request(home, chosen, sources.as_list(logs), encoding, scratch)
        query = task_named(chosen.task).rank(
            opened, chosen, Request(top, format, explain, exclude_seen, eligible), scratch
        )
        with connect() as db:
            db.execute(f"create table result as {query}")
            if output is not None:
                write(db, db.table("result"), Path(output))
                cases = one_row(db, "select count(distinct (session_id, step)) from result")[0]
                log.info("Wrote %s rankings to %s.", f"{cases:,}", output)
            return frame(db, "from result")


@contextmanager
def _with_request(home: Workspace, run: Run, logs: list[Log], encoding: str, scratch: Path) -> Iterator[Connection]:
    with home.connect() as db:
        restore(db, run.lineage, run.cutoffs)
        _load_request(db, run, sources.describe(db, logs, scratch / "frame", encoding))
        replay(db, run.lineage)
        for reason, count in db.sql("select reason, count(*) from rejected_rows group by all order by all").fetchall():
            log.warning("Left out %s rows: %s.", f"{count:,}", reason)
        yield db


def _load_request(db: Connection, run: Run, files: Sequence[sources.Source]) -> None:
    """Put the files in the place of `raw_events`, with the columns that the run's SQL was written for."""
    settings = run.lineage["raw_events"].settings
    roles = settings["columns"]
    needed = [column for role, column in roles.items() if isinstance(column, str) and role not in ("clicked", "list")]
    needed = [column for column in needed if column != roles.get("user") or "session" not in roles]
    needed += [entry["column"] for name in ("context", "slot_values") for entry in settings[name].values()]
    expected = list(dict.fromkeys([*needed, *settings["raw_columns"]]))
    sources.load(db, sources.in_columns_of(db, expected, files, needed), "request")
    given = column_types(db, "request")
    if "shown" in roles:
        _check_separator(db, roles["shown"], settings["list_separator"])
    absent = "".join(f"null::varchar as {identifier(name)}, " for name in expected if name not in given)
    db.execute(f"create or replace temp view raw_events as select rowid, *, {absent} 'request' as _origin from request")


def _check_separator(db: Connection, column: str, trained: str) -> None:
    """With another separator, each list would pass for a single item."""
    sample = Sample(db, "request", "", project_file.DEFAULTS["missing_values"])
    found = sample.separator(column)
    if found and not sample.ask(f"bool_or(contains({identifier(column)}, {literal(trained)}))"):
        raise SessrecError(
            f"These lists are separated by '{found}', and the log's by '{trained}'. "
            "Write them alike, or as JSON arrays."
        )
