"""What the two tasks each give to `train`, `tune`, `evaluate` and `predict`."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

import pandas as pd
from pydantic import BaseModel

from models_py import Reranker, Settings
from models_py.core.model import Model
from sessrec.database import Connection, column_types, identifier
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage, read_lineage
from sessrec.logs.sources import Log
from sessrec.metrics import interval
from sessrec.run import Run
from sessrec.workspace import Workspace

# The database is held only inside `with`, and a model works only outside it.
Opened = AbstractContextManager[Connection]


@dataclass(frozen=True)
class Job:
    home: Workspace
    lineage: Lineage
    table: str
    name: str
    kind: type[Model[Any, Any]]
    config: Settings
    seed: int
    scratch: Path
    start: Run | None = None  # to continue, on the cases after its `learnt_until`

    @property
    def task(self) -> "Task":
        return task_named("reranking" if issubclass(self.kind, Reranker) else "next_item")


class Trainer(NamedTuple):
    """Loaded cases, none of them from the test split."""

    cases: int  # to train on
    schema: BaseModel
    validate: Callable[[Any, float], float]  # fits a model to a share of those cases, and gives its validation MRR


class Fitted(NamedTuple):
    model: Model[Any, Any]
    encoders: BaseModel
    cases: dict[str, int]
    metrics: dict[str, dict[str, float]]
    history: list[dict[str, float]]


@dataclass(frozen=True)
class Request:
    top: int | None = None
    format: str = "long"
    explain: bool = False
    exclude_seen: bool = False
    eligible: Log | None = None


class Outcome(NamedTuple):
    """One model's metrics, and by case its `gain` (the reciprocal rank) and `session_key`."""

    metrics: dict[str, float]
    cases: pd.DataFrame

    def gain_over(self, other: "Outcome") -> tuple[float, float, float]:
        """The difference in MRR on the cases that both have, and its 95% interval."""
        gains = (self.cases["gain"] - other.cases["gain"]).dropna()
        return gains.mean(), *interval(gains, self.cases.loc[gains.index, "session_key"])


class Task(Protocol):
    """A module: `sessrec.reranking.task` or `sessrec.next_item.task`."""

    NAME: str
    KEY: str
    MARTS: tuple[str, ...]  # the table of cases first
    CUTOFFS: str
    LEARNS_UNTIL: str  # the cut-off that bounds what a model is given
    LABEL_TIMES: str  # a query for each case's key and `origin`, and the `_time` of its label
    DEFAULT_MODEL: str
    MODEL_TYPE: type[Model[Any, Any]]

    def prepare(self, db: Connection, job: Job, refit: bool, draft: Path) -> Callable[[], Fitted]:
        """Copy out what training needs, and return the rest of the work, which writes `draft/predictions.parquet`."""

    def prepare_trials(self, db: Connection, job: Job) -> Trainer: ...

    def feature_groups(self, db: Connection, job: Job) -> list[str]:
        """Those that the model reads, and that its setting `without` can leave out."""

    def rescore(self, opened: Opened, run: Run, scratch: Path) -> Path:
        """Predictions for the test cases that the database now holds."""

    def outcomes(self, predictions: Path, run: Run, baseline: Log | None, scratch: Path) -> Mapping[str, Outcome]: ...

    def rank(self, opened: Opened, run: Run, request: Request, scratch: Path) -> str:
        """A query over files in `scratch`, which gives the answer for the sessions in the database's `raw_events`."""


def task_named(name: str) -> Task:
    return cast(Task, import_module(f"sessrec.{name}.task"))


def default_table(db: Connection) -> str:
    has_lists = read_lineage(db, ["raw_events"])["raw_events"].settings["layout"] != "no_lists"
    return "subsessions" if has_lists else "next_items"


def task_of(db: Connection, table: str) -> Task:
    read_lineage(db, [table])  # says so if it is not built
    columns = column_types(db, identifier(table))
    for task in map(task_named, ("reranking", "next_item")):
        if task.KEY in columns:
            return task
    raise SessrecError(
        f"{table} has no subsession_key column and no next_item_key, so its rows are not cases. Select the key too."
    )


def require_cases(table: str, counts: Mapping[str, int], what: str) -> None:
    if not (counts.get("train") and counts.get("validation")):
        found = ", ".join(f"{counts.get(split, 0)} {split}" for split in ("train", "validation", "test"))
        raise SessrecError(
            f"{table} has too few {what} to split: {found}. "
            "Use a longer log, or change the split settings in dbt_project.yml and run dbt run."
        )


def every_case(db: Connection, run: Run, features: set[str]) -> str:
    """A query for the run's table and the cases that its filter leaves out: a request is answered whoever sends it."""
    task = task_named(run.task)
    mart = task.MARTS[0]
    added = features - {*column_types(db, mart)}
    if run.table == mart or (not added and any(model.code is None for model in run.lineage.values())):
        return f"from {mart}"
    if run.lineage[run.table].code is None:
        raise SessrecError(
            f"{run.table} is a stored table, so {', '.join(sorted(added))} cannot be computed for new sessions. "
            "Make it a view or a dbt model, and train again."
        )
    table = identifier(run.table)
    return f"from {table} union all by name from {mart} anti join {table} using ({task.KEY})"
