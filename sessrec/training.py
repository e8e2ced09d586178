"""Fit on train, choose on validation, and keep the test cases' predictions for `evaluate`."""

import logging
import re
import secrets
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from models_py import Recommender
from sessrec.continuing import as_start, last_label, table_of
from sessrec.database import Connection, scratch_folder
from sessrec.errors import SessrecError
from sessrec.lineage import fingerprint, name_table, read_lineage
from sessrec.registry import find_model, has_both_tasks, make_config
from sessrec.replay import read_cutoffs
from sessrec.run import Run, draft_folder, find_run
from sessrec.tasks import Job, default_table, task_of
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def plan(
    db: Connection,
    home: Workspace,
    table: str | None,
    model: str | None,
    settings: Mapping[str, object],
    seed: int,
    scratch: Path,
) -> Job:
    """Fills in the default table and model, and checks that they and the settings go together."""
    is_recommender = model and not has_both_tasks(model) and issubclass(find_model(model, home), Recommender)
    table = name_table(db, table or ("next_items" if is_recommender else default_table(db)))
    task = task_of(db, table)
    model = model or task.DEFAULT_MODEL
    kind = find_model(model, home, task.NAME)
    if not issubclass(kind, task.MODEL_TYPE):
        raise SessrecError(f"{model} is no model for {task.MARTS[0]}. See which are with: sessrec models")
    config = make_config(model, kind, settings)
    return Job(home, read_lineage(db, [*task.MARTS, table]), table, model, kind, config, seed, scratch)


def workspace_for(model: str | None, workspace: Location) -> Workspace:
    """Imports the model now, which can take seconds, and not while the database is held."""
    home = Workspace.find(workspace)
    if model:
        find_model(model, home)
    return home


def release_models() -> None:
    """Between trainings in one process, as Keras holds on to each model that it has built."""
    if "keras" in sys.modules:
        sys.modules["keras"].backend.clear_session()


def train(
    table: str | None = None,
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    seed: int = 0,
    name: str | None = None,
    start: str | Run | None = None,
    refit: bool = False,
    study: str | None = None,
    workspace: Location = None,
) -> Run:
    """Train `model` on the cases of `table`, which is a table, a view or a query, and store the run.

    With `start`, that run's model goes on learning from the cases that came after it, and `settings` change its own.
    With `refit`, the stored model is trained once more on the whole log; the scores are those from before.
    """
    started, created = time.perf_counter(), datetime.now(UTC)
    home = workspace_for(model, workspace)
    if earlier := None if start is None else find_run(home, start):
        if model not in (None, earlier.model):
            raise SessrecError(
                f"Run {earlier.id} is of {earlier.model}, so it cannot go on as {model}. Leave out --model."
            )
        workspace_for(earlier.model, home)
        table, model, settings = table or table_of(earlier), earlier.model, earlier.config | {**(settings or {})}
    with scratch_folder() as scratch, draft_folder(home) as draft:
        with home.connect() as db:
            job = plan(db, home, table, model, settings or {}, seed, scratch)
            cutoffs = read_cutoffs(db, job.task.CUTOFFS)
            learnt_until = last_label(db, job, None if refit else cutoffs[job.task.LEARNS_UNTIL])
            if earlier:
                earlier = as_start(db, job, earlier)
                job = replace(job, start=earlier)
                learnt_until = max(filter(None, [learnt_until, earlier.learnt_until]), default=None)
            log.info("Reading the cases of %s.", job.table)
            fit = job.task.prepare(db, job, refit, draft)
        fitted = fit()
        run_id = f"{created:%Y%m%d-%H%M%S}-{re.sub(r'[^A-Za-z0-9-]', '_', job.name)}-{secrets.token_hex(2)}"
        run = Run(
            id=run_id,
            name=name,
            created=created,
            task=job.task.NAME,
            model=job.name,
            table=job.table,
            config=fitted.model.config.model_dump(mode="json"),
            seed=seed,
            is_refit=refit or bool(earlier and earlier.is_refit),
            gives_probabilities=job.kind.gives_probabilities,
            sees_future=getattr(job.kind, "sees_future", False),
            fingerprint=fingerprint(job.lineage),
            cutoffs=cutoffs,
            cases=fitted.cases,
            metrics=fitted.metrics,
            history=fitted.history,
            device=fitted.model.device,
            seconds=time.perf_counter() - started,
            study=study,
            continues=earlier.id if earlier else None,
            learnt_until=learnt_until,
            folder=home.runs / run_id,
            home=home,
        )
        run.save(draft, job.lineage, fitted.encoders, fitted.model)
    return run
