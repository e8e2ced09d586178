"""Fit on train, choose on validation, and keep the test cases' predictions for `evaluate`."""

import logging
import re
import secrets
import time
from collections.abc import Mapping
from datetime import UTC, datetime

from models_py import Recommender
from sessrec.database import scratch_folder
from sessrec.errors import SessrecError
from sessrec.lineage import fingerprint, name_table, read_lineage
from sessrec.registry import find_model, make_config
from sessrec.replay import read_cutoffs
from sessrec.run import Run, draft_folder
from sessrec.tasks import Job, default_table, task_of
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def train(
    table: str | None = None,
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    seed: int = 0,
    name: str | None = None,
    refit: bool = False,
    workspace: Location = None,
) -> Run:
    """Train `model` on the cases of `table`, which is a table, a view or a query, and store the run.

    With `refit`, the stored model is trained once more on the whole log; the scores are those from before.
    """
    started, created = time.perf_counter(), datetime.now(UTC)
    home = Workspace.find(workspace)
    named = find_model(model, home) if model else None
    with scratch_folder() as scratch, draft_folder(home) as draft:
        with home.connect() as db:
            is_recommender = named and issubclass(named, Recommender)
            table = name_table(db, table or ("next_items" if is_recommender else default_table(db)))
            task = task_of(db, table)
            model = model or task.DEFAULT_MODEL
            kind = named or find_model(model, home)
            if not issubclass(kind, task.MODEL_TYPE):
                raise SessrecError(f"{model} is no model for {task.MARTS[0]}. See which are with: sessrec models")
            config = make_config(model, kind, settings or {})
            lineage, cutoffs = read_lineage(db, [*task.MARTS, table]), read_cutoffs(db, task.CUTOFFS)
            log.info("Reading the cases of %s.", table)
            fit = task.prepare(db, Job(home, lineage, table, model, kind, config, seed, refit, scratch, draft))
        fitted = fit()
        run_id = f"{created:%Y%m%d-%H%M%S}-{re.sub(r'[^A-Za-z0-9-]', '_', model)}-{secrets.token_hex(2)}"
        run = Run(
            id=run_id,
            name=name,
            created=created,
            task=task.NAME,
            model=model,
            table=table,
            config=fitted.model.config.model_dump(mode="json"),
            seed=seed,
            is_refit=refit,
            gives_probabilities=kind.gives_probabilities,
            fingerprint=fingerprint(lineage),
            cutoffs=cutoffs,
            cases=fitted.cases,
            metrics=fitted.metrics,
            history=fitted.history,
            device=fitted.model.device,
            seconds=time.perf_counter() - started,
            folder=home.runs / run_id,
            home=home,
        )
        run.save(draft, lineage, fitted.encoders, fitted.model)
    return run
