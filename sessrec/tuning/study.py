"""A study on disk: `study.json`, and a file for each finished trial, written whole or not at all."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, NonNegativeInt, PositiveFloat, PositiveInt

from sessrec.errors import SessrecError

FORMAT_VERSION = 1
CHANGES = {"data": "the log or its SQL", "space": "the search space", "settings": "the fixed settings"}


class Subject(BaseModel):
    """What must stay the same for trials to be comparable."""

    format_version: int = FORMAT_VERSION
    model: str
    table: str
    data: str
    settings: dict[str, Any]
    space: dict[str, dict[str, Any]]
    method: Literal["fast", "thesis"]
    seed: int


class Budget(BaseModel, frozen=True):
    """It may change when a study is resumed."""

    trials: PositiveInt | None = 30  # before the top phase
    seconds: PositiveFloat | None = None
    random_trials: NonNegativeInt = 4
    top: tuple[NonNegativeInt, ...] = (3,)
    reruns: NonNegativeInt = 2


class Trial(BaseModel):
    """A proposal, and once `state` is no longer running, its result. Scores are validation MRR."""

    number: int
    phase: Literal["default", "nearby", "random", "bayesian", "top"]
    settings: dict[str, Any]
    seed: int
    bars: list[tuple[float, float]] = []  # shares of the cases to try first, and the score needed to go on
    epoch_bars: list[float] = []  # on all cases: what the best epoch so far must have reached to go on
    state: Literal["running", "complete", "stopped", "failed"] = "running"
    sample_scores: list[float] = []
    curve: list[float] = []  # the best epoch so far
    score: float | None = None
    error: str | None = None
    seconds: float = 0
    elapsed: float = 0  # of the study, when the trial ended


def open_study(folder: Path, subject: Subject) -> None:
    file = folder / "study.json"
    if not file.exists():
        return _write(file, subject)
    stored, wanted = json.loads(file.read_bytes()), subject.model_dump(mode="json")
    if stored["format_version"] > FORMAT_VERSION:
        raise SessrecError(f"{folder} was made by a later sessrec. Upgrade to open it.")
    changed = [CHANGES.get(key, f"the {key}") for key in wanted if stored[key] != wanted[key]]
    if changed and read_trials(folder):
        raise SessrecError(
            f"Study {folder.name} cannot be resumed, as its trials would not compare with new ones: "
            f"{' and '.join(changed)} changed. Start another with: --name NEW"
        )
    return _write(file, subject)


def keep(folder: Path, trial: Trial) -> None:
    _write(folder / f"trial-{trial.number:05}.json", trial)


def read_trials(folder: Path) -> list[Trial]:
    try:
        return [Trial.model_validate_json(file.read_bytes()) for file in sorted(folder.glob("trial-*.json"))]
    except ValueError as error:
        raise SessrecError(f"A trial's file in {folder} is damaged. Restore it, or delete it.") from error


def as_frame(trials: Sequence[Trial]) -> pd.DataFrame:
    columns = ["number", "phase", "state", "score", "seed", "seconds", "elapsed", "settings", "error"]
    frame = pd.DataFrame([trial.model_dump() for trial in trials], columns=columns)
    return frame.astype({"number": int, "score": float, "seed": int, "seconds": float, "elapsed": float})


def ranking(trials: Sequence[Trial]) -> list[tuple[dict[str, Any], list[float]]]:
    """Settings with their scores, best first.

    The score that got a setting into the top phase flatters it. So those that were rerun most come first, by the
    mean of their reruns alone. A failed rerun scores 0.
    """
    searched = {_key(trial): trial for trial in trials if trial.phase != "top" and trial.score is not None}
    reruns: dict[str, list[float]] = {key: [] for key in searched}
    for trial in (trial for trial in trials if trial.phase == "top"):
        reruns.setdefault(_key(trial), []).append(trial.score or 0)
    scored = [(len(reruns[key]), reruns[key] or [trial.score or 0], trial) for key, trial in searched.items()]
    scored.sort(key=lambda each: (-each[0], -sum(each[1]) / len(each[1])))
    return [(trial.settings, scores) for _, scores, trial in scored]


def _key(trial: Trial) -> str:
    return json.dumps(trial.settings, sort_keys=True)


def _write(file: Path, content: BaseModel) -> None:
    draft = file.with_name(f".{file.name}")
    with draft.open("w", encoding="utf-8") as stream:
        stream.write(content.model_dump_json(indent=1))
        stream.flush()
        os.fsync(stream.fileno())
    draft.replace(file)
