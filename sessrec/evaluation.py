"""A run beside the baselines, on test cases."""

import logging
import time
from pathlib import Path

import pandas as pd

from sessrec.batching import SnapshotCases
from sessrec.database import connect, parquet
from sessrec.errors import SessrecError
from sessrec.lineage import MARTS, StaleTablesError, fingerprint, read_lineage
from sessrec.logs.sources import Log
from sessrec.members import add_scores, table_features
from sessrec.metrics import case_outcomes, interval, summarise
from sessrec.outside import add_outside_rankings
from sessrec.registry import with_baselines
from sessrec.replay import replay, restore
from sessrec.run import Run, find_run
from sessrec.scoring import write_rankings
from sessrec.snapshot import Snapshot, new_snapshot
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def evaluate(run: str | Run | None = None, *, baseline: Log | None = None, workspace: Location = None) -> pd.DataFrame:
    """One row of metrics for the run's model, and then one for each baseline.

    `mrr_gain` is the model's MRR less the row's, and `gain_low` and `gain_high` bound it with 95% confidence.
    `baseline` holds another system's predictions, as `predict` would write them; its row is named `yours`.
    The frame's `attrs` name the run and count the cases.
    """
    started = time.perf_counter()
    home = Workspace.find(workspace)
    chosen = find_run(home, run)
    with new_snapshot() as snapshot, connect() as db:
        db.execute(f"create table rankings as from {parquet(_test_rankings(home, chosen, snapshot))}")
        if baseline is not None:
            add_outside_rankings(db, chosen.model, baseline, snapshot.folder)
        outcomes = case_outcomes(db, "rankings")
    by_model = {str(name): cases.set_index("subsession_key") for name, cases in outcomes.groupby("model")}
    own = by_model.pop(chosen.model)
    rows = {chosen.model: summarise(own, chosen.gives_probabilities)}
    for name, cases in by_model.items():
        gains = 1 / own["rank"] - 1 / cases["rank"]
        low, high = interval(gains, own["session_key"])
        rows[name] = summarise(cases, False) | {"mrr_gain": gains.mean(), "gain_low": low, "gain_high": high}
    result = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    result.attrs = {"run": chosen.id, "model": chosen.model, "table": chosen.table, "split": "test", "cases": len(own)}
    result.attrs |= {"device": chosen.device, "seconds": time.perf_counter() - started}
    return result


def _test_rankings(home: Workspace, run: Run, snapshot: Snapshot) -> Path:
    """Those that training kept, unless the log has changed since and the run has not seen the change."""
    if run.is_refit:
        log.info("This run was refitted on the whole log. Its scores are those from before the refit.")
    elif _log_has_changed(home, run):
        log.info("The log has changed since training: scoring its cases past the run's cut-off, with the run's SQL.")
        with home.connect() as db:
            restore(db, run.lineage, run.cutoffs)
            replay(db, run.lineage)
            snapshot.write(db, run.lineage, run.table, table_features([run]), "if(split = 'test', 'test', 'unused')")
        if "test" not in snapshot.splits:
            raise SessrecError(f"The log now has no test case past the cut-off of run {run.id}. Train again.")
        add_scores(snapshot, run.members)
        target = snapshot.folder / "rankings.parquet"
        write_rankings(
            with_baselines(run.model, run.load_model()),
            SnapshotCases(snapshot, run.encoders, snapshot.splits["test"]),
            target,
        )
        return target
    if not run.predictions.exists():
        raise SessrecError(
            f"Run {run.id} had no test cases. Raise test_share in dbt_project.yml, run dbt run, and train again."
        )
    return run.predictions


def _log_has_changed(home: Workspace, run: Run) -> bool:
    if not home.database.exists():
        return False
    with home.connect() as db:
        try:
            return fingerprint(read_lineage(db, MARTS)) != run.fingerprint
        except StaleTablesError:
            log.warning("The last build was not finished, so these are the test cases that the run was trained beside.")
            return False
