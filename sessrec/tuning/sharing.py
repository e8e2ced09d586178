"""Several workers on one study, through keras-tuner's chief and its three environment variables.

The chief keeps the study and trains nothing until the end. A trial travels as JSON in a fixed hyperparameter.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from typing import Any

import grpc
import keras_tuner as kt
from keras_tuner.engine.trial import Trial as KerasTrial
from keras_tuner.src.distribute.oracle_chief import start_server
from keras_tuner.src.distribute.oracle_client import OracleClient

from sessrec.errors import SessrecError
from sessrec.tuning.search import Search
from sessrec.tuning.study import Subject, Trial

log = logging.getLogger("sessrec")
SHORTEST_LEASE_SECONDS = 60


class _Oracle:
    """As much of keras-tuner's Oracle as its chief calls."""

    def __init__(self, search: Search) -> None:
        self._search, self._lock = search, threading.Lock()
        self._given: dict[str, tuple[int, float]] = {}  # by worker: its trial, and since when
        self.ongoing_trials = self.tuner_ids = ()  # the chief stops once a worker has been told to

    def get_space(self) -> Any:
        return _wrapped(self._search.subject.model_dump_json())

    def create_trial(self, worker: str) -> Any:
        with self._lock:
            search = self._search
            trial = search.running.get(self._given.get(worker, (-1, 0))[0]) or self._abandoned() or search.ask()
            if trial is None:
                return KerasTrial(kt.HyperParameters(), "none", "IDLE" if search.running else "STOPPED")
            self._given[worker] = trial.number, time.monotonic()
            return KerasTrial(_wrapped(trial.model_dump_json()), str(trial.number), "RUNNING")

    def end_trial(self, ended: Any) -> None:
        with self._lock:
            self._search.tell(Trial.model_validate_json(ended.hyperparameters["json"]))

    def _abandoned(self) -> Trial | None:
        """One whose worker has been silent for ten times as long as any trial took."""
        lease = max([SHORTEST_LEASE_SECONDS, *(10 * trial.seconds for trial in self._search.finished)])
        for worker, (number, since) in self._given.items():
            if self._search.finished and number in self._search.running and time.monotonic() - since > lease:
                del self._given[worker]
                return self._search.running[number]
        return None


def lead(search: Search) -> None:
    log.info("Waiting for workers on %s:%s.", os.environ["KERASTUNER_ORACLE_IP"], os.environ["KERASTUNER_ORACLE_PORT"])
    try:
        start_server(_Oracle(search))
    except RuntimeError as error:
        raise SessrecError("The chief cannot listen there. Choose another KERASTUNER_ORACLE_PORT.") from error


def follow(subject: Subject, run: Callable[[Trial], Trial]) -> None:
    chief = OracleClient(None)
    log.info("Asking the chief for trials.")
    if Subject.model_validate_json(chief.get_space()["json"]).model_dump(mode="json") != subject.model_dump(
        mode="json"
    ):
        raise SessrecError(
            "The chief has another log, SQL, model or space. Give each process the same command and data."
        )
    try:
        while (given := chief.create_trial(chief.tuner_id)).status != "STOPPED":
            if given.status == "IDLE":
                time.sleep(0.2)
                continue
            trial = run(Trial.model_validate_json(given.hyperparameters["json"]))
            log.info("Trial %d: %s.", trial.number, trial.state)
            chief.end_trial(KerasTrial(_wrapped(trial.model_dump_json()), given.trial_id, "COMPLETED"))
    except grpc.RpcError as error:
        raise SessrecError("The chief is gone. Start it again, and then this worker.") from error


def _wrapped(text: str) -> Any:
    carrier = kt.HyperParameters()
    carrier.Fixed("json", text)
    return carrier
