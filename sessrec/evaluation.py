"""A run beside the baselines, on test cases."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from sessrec.database import Connection, scratch_folder
from sessrec.errors import SessrecError
from sessrec.lineage import StaleTablesError, fingerprint, read_lineage
from sessrec.logs.sources import Log
from sessrec.replay import replay, restore
from sessrec.rolling import by_window
from sessrec.run import Run, find_run
from sessrec.tasks import Outcome, task_named
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def evaluate(
    run: str | Run | None = None,
    *,
    baseline: Log | None = None,
    rolling: bool | str = False,
    workspace: Location = None,
) -> pd.DataFrame:
    """One row of metrics for the run's model, and then one for each baseline.

    `mrr_gain` is the model's MRR less the row's, and `gain_low` and `gain_high` bound it with 95% confidence.
    `baseline` holds another re-ranker's predictions, as `predict` would write them; its row is named `yours`.
    With `rolling` the rows are successive windows of time: ten of them, or each as long as a text such as `6h` says.
    The frame's `attrs` name the run and count the cases.
    """
    started = time.perf_counter()
    home = Workspace.find(workspace)
    chosen = find_run(home, run)
    with scratch_folder() as scratch:
        predictions = current_predictions(home, chosen, scratch)
        outcomes = task_named(chosen.task).outcomes(predictions, chosen, baseline, scratch)
    own = outcomes[chosen.model]
    window = rolling if isinstance(rolling, str) else None
    result = by_window(chosen, outcomes, window) if rolling else _by_model(chosen.model, outcomes)
    result.attrs = {"run": chosen.id, "model": chosen.model, "table": chosen.table, "split": "test"}
    result.attrs["sees_future"] = chosen.sees_future
    result.attrs |= {"cases": len(own.cases), "device": chosen.device, "seconds": time.perf_counter() - started}
    return result


def _by_model(model: str, outcomes: Mapping[str, Outcome]) -> pd.DataFrame:
    rows = {model: outcomes[model].metrics}
    for name in (name for name in outcomes if name != model):
        gain = outcomes[model].gain_over(outcomes[name])
        rows[name] = outcomes[name].metrics | dict(zip(("mrr_gain", "gain_low", "gain_high"), gain, strict=True))
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def current_predictions(home: Workspace, run: Run, scratch: Path) -> Path:
    """Those that training kept, unless the log has changed since and the run has not seen the change."""
    if run.is_refit:
        log.info("This run was refitted on the whole log. Its scores are those from before the refit.")
    elif _log_has_changed(home, run):
        log.info("The log has changed since training: scoring its cases past the run's cut-off, with the run's SQL.")
        return task_named(run.task).rescore(_as_the_run_would(home, run), run, scratch)
    if not run.predictions.exists():
        raise SessrecError(
            f"Run {run.id} had no test cases. Raise test_share in dbt_project.yml, run dbt run, and train again."
        )
    return run.predictions


@contextmanager
def as_trained(home: Workspace, run: Run) -> Iterator[Connection]:
    """The database with the run's SQL and cut-offs in force. If either has changed, that costs a rebuild."""
    with home.connect() as db:
        built = {name: model for name, model in run.lineage.items() if model.stamp}
        try:
            stored = read_lineage(db, built)
        except StaleTablesError:
            stored = {}
        if stored == built:
            replay(db, {name: model for name, model in run.lineage.items() if name not in built})
        else:
            restore(db, run.lineage, run.cutoffs)
            replay(db, run.lineage)
        yield db


@contextmanager
def _as_the_run_would(home: Workspace, run: Run) -> Iterator[Connection]:
    with as_trained(home, run) as db:
        if not db.sql(f"from {task_named(run.task).MARTS[0]} where split = 'test' limit 1").fetchall():
            raise SessrecError(f"The log now has no test case past the cut-off of run {run.id}. Train again.")
        yield db


def _log_has_changed(home: Workspace, run: Run) -> bool:
    if not home.database.exists():
        return False
    with home.connect() as db:
        try:
            return fingerprint(read_lineage(db, task_named(run.task).MARTS)) != run.fingerprint
        except StaleTablesError:
            log.warning("The last build was not finished, so these are the test cases that the run was trained beside.")
            return False
