"""Trains a model with one part taken away at a time, as section 5.2.2 of Pereira (2021) does."""

import hashlib
import logging
import shutil
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from models_py.core.reranker import Variants
from sessrec.database import Connection, scratch_folder
from sessrec.errors import SessrecError
from sessrec.lineage import sql_stamp
from sessrec.metrics import interval
from sessrec.run import Run, list_runs
from sessrec.tasks import Job, Outcome
from sessrec.training import plan, release_models, train, workspace_for
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")
WHOLE = "whole"
# Table 5.6's, and those that stand in for them in the other task.
METRICS = ("mrr", "macro_f1", "weighted_f1", "macro_recall", "macro_precision", "weighted_precision", "accuracy", "nll")
NEXT_ITEM_METRICS = ("mrr@20", "hit_rate@20", "ndcg@20", "coverage@20")


def ablate(
    table: str | None = None,
    model: str = "m1",
    settings: Mapping[str, object] | None = None,
    *,
    groups: bool = False,
    variants: Sequence[str] = (),
    seeds: int = 5,
    workspace: Location = None,
) -> pd.DataFrame:
    """A row of mean test metrics for the whole model, and one for each of its variants or feature groups.

    Each `_margin` is half of a 95% interval over seeds. `delta_percent` is the change in MRR, and `delta_low` and
    `delta_high` bound it over seeds and sessions. Finished runs are kept under `studies/`, and are not trained again.
    """
    home, settings = workspace_for(model, workspace), dict(settings or {})
    with scratch_folder() as scratch, home.connect() as db:
        job = plan(db, home, table, model, settings, 0, scratch)
        changes = _variants(db, job, groups)
    if unknown := {*variants} - {*changes}:
        raise SessrecError(f"There is no variant {min(unknown)}. Choose from: {', '.join(changes)}")
    changes = {WHOLE: {}, **{name: change for name, change in changes.items() if name in (variants or changes)}}
    about = f"{model} {job.table} {sql_stamp(job.lineage)} {job.config.model_dump_json()}"
    shelf = Workspace(home.root, f"studies/ablation-{hashlib.sha256(about.encode()).hexdigest()[:12]}")
    done: dict[tuple[str | None, int], Run] = {(run.name, run.seed): run for run in list_runs(shelf)}
    missing = [(name, seed) for seed in range(seeds) for name in changes if (name, seed) not in done]
    for number, (name, seed) in enumerate(missing, 1):
        log.info("Run %d of the %d that are left: %s, seed %d.", number, len(missing), name, seed)
        run = done[name, seed] = train(
            table, model, {**settings, **changes[name]}, seed=seed, name=name, workspace=shelf
        )
        release_models()
        if sql_stamp(run.lineage) != sql_stamp(job.lineage):
            shutil.rmtree(run.folder)
            raise SessrecError("The tables were rebuilt meanwhile, so the runs cannot be compared. Ablate again.")
        if "test" not in run.metrics:
            raise SessrecError("There are no test cases. Raise test_share in dbt_project.yml, and run dbt run.")

    with scratch_folder() as scratch:
        outcomes = {
            name: [job.task.outcomes(run.predictions, run, None, scratch)[model] for run in runs]
            for name, runs in ((name, [done[name, seed] for seed in range(seeds)]) for name in changes)
        }
    rows = {
        name: {"change": " ".join(f"{key}={value}" for key, value in changes[name].items()), **_means(own)}
        | (_difference(own, outcomes[WHOLE]) if name != WHOLE else {"verdict": "-"})
        for name, own in outcomes.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("variant")


def _variants(db: Connection, job: Job, groups: bool) -> Variants:
    own: Variants = getattr(job.config, "ablations", {})
    if own and not groups:
        return own
    without = getattr(job.config, "without", ())
    found = {group: {"without": ",".join([*without, group])} for group in job.task.feature_groups(db, job)}
    if len(found) < 2:
        raise SessrecError(f"{job.name} reads fewer than two groups of features, so there is none to compare without.")
    return found


def _means(outcomes: Sequence[Outcome]) -> dict[str, float]:
    metrics = pd.DataFrame([outcome.metrics for outcome in outcomes])
    margins = metrics.sem() * stats.t.ppf(0.975, max(1, len(outcomes) - 1))
    names = [name for name in (METRICS if "mrr" in metrics else NEXT_ITEM_METRICS) if name in metrics]
    return {name: metrics[name].mean() for name in names} | {f"{name}_margin": margins[name] for name in names}


def _difference(own: Sequence[Outcome], whole: Sequence[Outcome]) -> dict[str, Any]:
    """The two sources of noise are independent, so their margins add in squares."""
    gains, base = (pd.concat([outcome.cases["gain"] for outcome in each], axis=1) for each in (own, whole))
    by_case = (gains.mean(axis=1) - base.mean(axis=1)).reindex(whole[0].cases.index)
    low, high = interval(by_case, whole[0].cases["session_key"])
    spread = np.nan_to_num(np.linalg.norm(pd.concat([gains.mean(), base.mean()], axis=1).sem()))
    margin = np.hypot((high - low) / 2, spread * stats.t.ppf(0.975, max(1, 2 * len(own) - 2)))
    delta, margin = (100 * each / base.to_numpy().mean() for each in (by_case.mean(), margin))
    verdict = "within noise" if abs(delta) <= margin else "better" if delta > 0 else "worse"
    return {"delta_percent": delta, "delta_low": delta - margin, "delta_high": delta + margin, "verdict": verdict}
