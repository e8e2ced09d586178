"""From the command's options to a study, and from its best settings to a run."""

import logging
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pandas as pd
from filelock import FileLock, Timeout

from sessrec.database import scratch_folder
from sessrec.durations import seconds_in
from sessrec.errors import SessrecError
from sessrec.lineage import sql_stamp
from sessrec.registry import make_config
from sessrec.run import Run, list_runs
from sessrec.training import plan, train, workspace_for
from sessrec.tuning.search import Search
from sessrec.tuning.showing import show_progress, write_hparams
from sessrec.tuning.space import Cube
from sessrec.tuning.study import Budget, Subject, as_frame, open_study
from sessrec.tuning.trying import Runner
from sessrec.workspace import Location

log = logging.getLogger("sessrec")
THESIS = Budget(trials=1380, seconds=None, random_trials=180, top=(20, 10), reruns=5)
SHARING = ("KERASTUNER_TUNER_ID", "KERASTUNER_ORACLE_IP", "KERASTUNER_ORACLE_PORT")


class Tuned(NamedTuple):
    run: Run
    command: str  # that trains it again
    trials: pd.DataFrame


def tune(
    table: str | None = None,
    model: str | None = None,
    settings: Mapping[str, object] | None = None,
    *,
    space: Mapping[str, Any] | None = None,
    trials: int | None = None,
    time_limit: str | float | None = None,
    method: Literal["fast", "thesis"] | None = None,
    preset: Literal["thesis"] | None = None,
    random_trials: int | None = None,
    top: str | Sequence[int] | None = None,
    reruns: int | None = None,
    name: str | None = None,
    seed: int = 0,
    refit: bool = False,
    workspace: Location = None,
) -> Tuned | None:
    """Run or resume a study, and train a run with its best settings. A worker of a shared study returns None.

    `settings` are fixed. `space` gives others a `Range`, a `Choice`, or text such as "8..64" or "gru,bi-gru".
    """
    home, fixed = workspace_for(model, workspace), dict(settings or {})
    budget = _budget(preset, trials, time_limit, random_trials, top, reruns)
    role = _role()
    with scratch_folder() as scratch:
        with home.connect() as db:
            job = plan(db, home, table, model, fixed, seed, scratch)
        name = name or job.name
        if not re.fullmatch(r"\w[\w.-]{0,99}", name):
            raise SessrecError(f"{name} cannot name a study's folder. Keep to letters, digits, '.', '-' and '_'.")
        if hasattr(job.config, "runs") or getattr(job.kind, "sees_future", False):
            raise SessrecError(f"{job.name} cannot be tuned: its validation score is not on unseen cases.")
        cube = Cube.of(job.name, job.kind, fixed, space or {})
        subject = Subject(
            model=job.name,
            table=job.table,
            data=sql_stamp(job.lineage),
            settings=job.config.model_dump(mode="json", include=set(fixed)),
            space={key: asdict(each) for key, each in cube.space.items()},
            method=method or preset or "fast",
            seed=seed,
        )
        if role not in (None, "chief"):
            from sessrec.tuning.sharing import follow  # it imports TensorFlow

            with closing(Runner(home, table, subject, scratch / "trials")) as runner:
                follow(subject, runner)
            return None
        with _locked(home.studies / name) as folder:
            open_study(folder, subject)
            with closing(Runner(home, table, subject, scratch / "trials")) as runner:
                search = Search(folder, subject, cube, budget, runner.cases)
                _search(search, None if role else runner)

    if not search.best:
        raise SessrecError(
            f"Every trial failed. The last: {search.finished[-1].error}\nMend that, and use another --name."
        )
    chosen = subject.settings | search.best[0][0]
    config = make_config(job.name, job.kind, chosen).model_dump(mode="json")
    same = [
        run
        for run in list_runs(home)
        if (run.study, run.is_refit) == (name, refit) and sql_stamp(run.lineage) == subject.data
    ]
    same = [
        run
        for run in same
        if run.model == job.name and run.seed == seed and all(run.config[key] == config[key] for key in chosen)
    ]
    run = (
        same[-1]
        if same
        else train(table, job.name, chosen, seed=seed, name=name, refit=refit, study=name, workspace=home)
    )
    words = ["sessrec", "train", *(["--table", table] if table else []), "--model", job.name, "--seed", str(seed)]
    for key, value in chosen.items():
        words += ["--set", f"{key}={','.join(map(str, value)) if isinstance(value, list) else value}"]
    return Tuned(run, shlex.join(words + ["--refit"] * refit), as_frame(search.finished))


def _search(search: Search, runner: Runner | None) -> None:
    """With no runner, workers run the trials."""
    if search.finished:
        log.info("Resuming study %s after %d trials.", search.folder.name, len(search.finished))
    search.on_result += [partial(write_hparams, search.folder / "tensorboard"), partial(show_progress, search)]
    if runner is None:
        from sessrec.tuning.sharing import lead

        return lead(search)
    while trial := search.ask():
        search.tell(runner(trial))
    return None


def _budget(
    preset: str | None,
    trials: int | None,
    time_limit: str | float | None,
    random_trials: int | None,
    top: str | Sequence[int] | None,
    reruns: int | None,
) -> Budget:
    if isinstance(time_limit, str):
        time_limit = seconds_in(time_limit)
    if isinstance(top, str):
        if not re.fullmatch(r"\d+(,\d+)*", top):
            raise SessrecError(f"--top cannot be {top}. Give counts, such as 20,10, or 0 for no top phase.")
        top = [int(count) for count in top.split(",")]
    usual = Budget(trials=None) if time_limit else Budget()
    given = {"trials": trials, "seconds": time_limit, "random_trials": random_trials, "top": top, "reruns": reruns}
    return Budget(
        **(THESIS if preset else usual).model_dump() | {key: each for key, each in given.items() if each is not None}
    )


def _role() -> str | None:
    if not any(given := [os.environ.get(name) for name in SHARING]):
        return None
    if not all(given):
        raise SessrecError(f"To share a study, set all of {', '.join(SHARING)}.")
    return given[0]


@contextmanager
def _locked(folder: Path) -> Iterator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            yield folder
    except Timeout as error:
        raise SessrecError(f"Study {folder.name} is running already. To add a worker, see docs/tuning.md.") from error
