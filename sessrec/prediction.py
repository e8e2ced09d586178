"""Re-ranks the lists of new sessions with a run's own SQL and model."""

import logging
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from sessrec import project_file
from sessrec.batching import SnapshotCases
from sessrec.database import Connection, column_types, connect, frame, identifier, literal, parquet
from sessrec.errors import SessrecError
from sessrec.logs import sources
from sessrec.logs.sample import Sample
from sessrec.logs.sources import Log
from sessrec.members import add_scores, table_features
from sessrec.output import check_target, write
from sessrec.replay import replay, restore
from sessrec.run import Run, find_run
from sessrec.scoring import write_rankings
from sessrec.snapshot import Snapshot, new_snapshot
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")
FORMATS = {
    "long": """
        select session_id, step, rank, item_id, columns('^(score|reasons)$') from rankings
        order by row_id, subsession_key, rank
    """,
    "rsc19": """
        select user_id, session_id, any_value(timestamp) as timestamp, step,
            string_agg(item_id, ' ' order by rank) as item_recommendations
        from rankings
        inner join times using (row_id)
        group by row_id, subsession_key, user_id, session_id, step
        order by row_id, subsession_key
    """,
}


def predict(
    logs: Log | Sequence[Log],
    run: str | Run | None = None,
    *,
    top: int | None = None,
    format: str = "long",
    explain: bool = False,
    output: str | Path | None = None,
    encoding: str = "utf-8",
    workspace: Location = None,
) -> pd.DataFrame:
    """Rank the whole list, or its `top` items, for every click that has no item, and for every list with no click.

    With `explain`, `reasons` names the three features that moved an item most against the rest of its list.
    Each session gets the features that a build would give had it alone been appended to the workspace's log.
    """
    if format not in FORMATS:
        raise SessrecError(f"There is no format {format}. Choose from: {', '.join(FORMATS)}")
    if explain and format != "long":
        raise SessrecError("Reasons need a row for each item. Leave out --format or --explain.")
    if output is not None:
        check_target(Path(output))
    home = Workspace.find(workspace)
    chosen = find_run(home, run)
    with new_snapshot() as snapshot:
        with home.connect() as db:
            restore(db, chosen.lineage, chosen.cutoffs)
            _load_request(db, chosen, sources.describe(db, sources.as_list(logs), snapshot.folder / "frame", encoding))
            _write_cases(db, chosen, snapshot)
        add_scores(snapshot, chosen.members)
        rankings = snapshot.folder / "rankings.parquet"
        write_rankings(
            {chosen.model: chosen.load_model()},
            SnapshotCases(snapshot, chosen.encoders, snapshot.splits["test"]),
            rankings,
            explain,
        )
        with connect() as db:
            db.execute(
                f"create view rankings as from {parquet(rankings)} where {f'rank <= {int(top)}' if top else 'true'}"
            )
            db.execute(f"create view times as from {parquet(snapshot.folder / 'times.parquet')}")
            db.execute(f"create table result as {FORMATS[format]}")
            if output is not None:
                write(db, db.table("result"), Path(output))
                log.info("Wrote %s lists to %s.", f"{len(snapshot.splits['test']):,}", output)
            return frame(db, "from result")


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
        found = Sample(db, "request", "", project_file.DEFAULTS["missing_values"]).separator(roles["shown"])
        trained = settings["list_separator"]
        if (
            found not in (None, trained)
            and not db.sql(
                f"from request where contains({identifier(roles['shown'])}, {literal(trained)}) limit 1"
            ).fetchall()
        ):
            raise SessrecError(
                f"These lists are separated by '{found}', and the log's by '{trained}'. "
                "Write them alike, or as JSON arrays."
            )
    absent = "".join(f"null::varchar as {identifier(name)}, " for name in expected if name not in given)
    db.execute(f"create or replace temp view raw_events as select rowid, *, {absent} 'request' as _origin from request")


def _write_cases(db: Connection, run: Run, snapshot: Snapshot) -> None:
    replay(db, run.lineage)
    for reason, count in db.sql("select reason, count(*) from rejected_rows group by all order by all").fetchall():
        log.warning("Left out %s rows: %s.", f"{count:,}", reason)
    snapshot.write(
        db, run.lineage, _every_case(db, run), table_features([run]), "if(clicked_item_id is null, 'test', 'unused')"
    )
    if not snapshot.splits:
        raise SessrecError(
            "There is nothing to predict: every list has its click. Leave the item empty on the clicks to predict."
        )
    times = "select row_id, time_text as timestamp from stg_rows semi join subsessions using (row_id)"
    db.execute(f"copy ({times}) to {literal(snapshot.folder / 'times.parquet')}")


def _every_case(db: Connection, run: Run) -> str:
    """The run's table, and after it the cases that its filter leaves out: a list is ranked whoever saw it."""
    if run.table == "subsessions":
        return run.table
    added = {feature.name for feature in table_features([run]) if feature.part == "cases"} - {
        *column_types(db, "subsessions")
    }
    if any(model.code is None for model in run.lineage.values()) and not added:
        return "subsessions"
    if run.lineage[run.table].code is None:
        raise SessrecError(
            f"{run.table} is a stored table, so {', '.join(sorted(added))} cannot be computed for new sessions. "
            "Make it a view or a dbt model, and train again."
        )
    table = identifier(run.table)
    db.execute(
        f"create temp view _every_case as from {table} union all by name "
        f"from subsessions anti join {table} using (subsession_key)"
    )
    return "_every_case"
