"""What `train --from` asks of the run that it continues, in either task."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime

from sessrec.database import Connection, one_row
from sessrec.errors import SessrecError
from sessrec.lineage import QUERY_VIEW
from sessrec.run import Run
from sessrec.tasks import Job


def table_of(run: Run) -> str:
    """Its name, or the query that it was."""
    return (run.table == QUERY_VIEW and run.lineage[run.table].code) or run.table


def last_label(db: Connection, job: Job, cutoff: str | None) -> datetime | None:
    labels = f"from ({job.task.LABEL_TIMES}) where origin = 'log' and _time <= ?::timestamp"
    last: datetime | None = one_row(db, f"select max(_time) {labels}", cutoff or "infinity")[0]
    return last


def as_start(db: Connection, job: Job, run: Run) -> Run:
    """The run with its `learnt_until`, which those of 0.1.0 lack."""
    if run.task != job.task.NAME:
        raise SessrecError(f"Run {run.id} was trained for another task than {job.table} holds. Leave out --table.")
    if run.is_refit and not run.learnt_until:
        raise SessrecError(f"Run {run.id} did not note where its log ended, so it cannot be continued. Train afresh.")
    until = run.learnt_until or last_label(db, job, run.cutoffs[job.task.LEARNS_UNTIL])
    return run.model_copy(update={"learnt_until": until})


def require_new_cases(run: Run, count: int) -> None:
    if not count:
        raise SessrecError(
            f"Run {run.id} has learnt from the log up to {run.learnt_until}, and no case to train on comes later. "
            "Add files and run dbt run, or train afresh."
        )


def require_same_features(run: Run, learnt: Collection[str], built: Collection[str]) -> None:
    if changed := sorted({*learnt} ^ {*built}):
        raise SessrecError(f"The features have changed since run {run.id} ({', '.join(changed)}). Train afresh.")


@contextmanager
def inheriting(run: Run) -> Iterator[None]:
    try:
        yield
    except (NotImplementedError, ValueError) as error:
        raise SessrecError(f"Run {run.id} cannot be continued: {error}. Train afresh.") from error
