"""Runs trials in a process of their own, which loads the cases once and may die without ending the study."""

import json
import logging
import math
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import psutil

from sessrec.database import scratch_folder
from sessrec.errors import SessrecError
from sessrec.lineage import sql_stamp
from sessrec.registry import make_config
from sessrec.tasks import Job, Trainer
from sessrec.training import plan, release_models, workspace_for
from sessrec.tuning.study import Subject, Trial
from sessrec.workspace import Workspace

# Backends keep the code that they compile for every model. Past this growth, the process is started afresh.
MOST_GROWTH_BYTES = 500_000_000


class _HopelessError(Exception):
    pass


class _Watched(list[dict[str, float]]):
    """Stands in for a model's `history`, to see each epoch as it ends."""

    def __init__(self, bars: list[float]) -> None:
        self.bars = bars
        self.curve: list[float] = []

    def append(self, entry: dict[str, float]) -> None:
        super().append(entry)
        if not all(map(math.isfinite, entry.values())):
            raise SessrecError("It diverged.")
        if "epoch" in entry and (known := [name for name in ("validation_mrr@20", "validation_loss") if name in entry]):
            self.curve.append(max([entry[known[0]] * (-1 if "loss" in known[0] else 1), *self.curve]))
            # A slow start is no fault, so the first epoch is let pass, and each is held to the bar of the one before.
            if 2 <= len(self.curve) <= len(self.bars) and self.curve[-1] < self.bars[len(self.curve) - 2]:
                raise _HopelessError


def attempt(job: Job, trainer: Trainer, trial: Trial) -> Trial:
    started, trial = time.perf_counter(), trial.model_copy(deep=True)
    try:
        config = make_config(job.name, job.kind, job.config.model_dump() | trial.settings)
        for share, bar in trial.bars:
            trial.sample_scores.append(trainer.validate(job.kind(config, trainer.schema, trial.seed), share))
            if trial.sample_scores[-1] < bar:
                raise _HopelessError
        model = job.kind(config, trainer.schema, trial.seed)
        model.history = watched = _Watched(trial.epoch_bars)
        trial.score = trainer.validate(model, 1)
        trial.state, trial.curve = "complete", watched.curve
    except _HopelessError:
        trial.state = "stopped"
    except Exception as error:
        trial.state, trial.error = "failed", f"{type(error).__name__}: {error}".removeprefix("SessrecError: ")[:500]
    trial.seconds = time.perf_counter() - started
    return trial


class Runner:
    _first_memory: int  # of the process, after its first trial

    def __init__(self, home: Workspace, table: str | None, subject: Subject, scratch: Path) -> None:
        self._opening = json.dumps([str(home.root), table, subject.model_dump(mode="json")])
        self._scratch = scratch
        self._start()

    def __call__(self, trial: Trial) -> Trial:
        if self._process.poll() is not None:
            self._start()
        started = time.perf_counter()
        if not (line := self._exchange(trial.model_dump_json())):
            self.close()
            error = f"Its process died (status {self._process.returncode}), most likely for lack of memory."
            return trial.model_copy(
                update={"state": "failed", "error": error, "seconds": time.perf_counter() - started}
            )
        with suppress(psutil.Error):
            memory = psutil.Process(self._process.pid).memory_info().rss
            self._first_memory = self._first_memory or memory
            if memory > self._first_memory + MOST_GROWTH_BYTES:
                self.close()
        return Trial.model_validate_json(line)

    def close(self) -> None:
        self._process.kill()
        with suppress(BrokenPipeError):
            self._process.communicate()

    def _start(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)
        self._scratch.mkdir()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | {"TMPDIR": str(self._scratch)},
            process_group=0,  # Ctrl-C must stop the study, and not fail its trial
        )
        self._first_memory = 0
        reply = json.loads(self._exchange(self._opening) or '"The cases could not be loaded. Is the memory full?"')
        if isinstance(reply, str):
            self.close()
            raise SessrecError(reply)
        self.cases: int = reply

    def _exchange(self, line: str) -> str:
        process: Any = self._process
        with suppress(BrokenPipeError):
            print(line, file=process.stdin, flush=True)
        return str(process.stdout.readline())


def _work(replies: IO[str]) -> None:
    root, table, about = json.loads(input())
    subject = Subject(**about)
    home = workspace_for(subject.model, root)
    with scratch_folder() as scratch:
        with home.connect() as db:
            job = plan(db, home, table, subject.model, subject.settings, subject.seed, scratch)
            if sql_stamp(job.lineage) != subject.data:
                raise SessrecError(
                    "The log or its SQL has changed since the study began. Start another with: --name NEW"
                )
            trainer = job.task.prepare_trials(db, job)
        print(trainer.cases, file=replies, flush=True)
        for line in sys.stdin:
            print(attempt(job, trainer, Trial.model_validate_json(line)).model_dump_json(), file=replies, flush=True)
            release_models()


if __name__ == "__main__":
    logging.getLogger("sessrec").setLevel(logging.ERROR)
    with suppress(BrokenPipeError), os.fdopen(os.dup(1), "w", encoding="utf-8") as pipe:
        os.dup2(2, 1)  # whatever a model prints stays out of the replies
        try:
            _work(pipe)
        except SessrecError as fault:
            print(json.dumps(str(fault)), file=pipe)
