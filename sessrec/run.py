"""A run: a folder with all that is needed to score as it was trained."""

import json
import logging
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from models_py.core.model import Model
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage
from sessrec.registry import ModelType, find_model, make_config
from sessrec.workspace import Workspace

log = logging.getLogger("sessrec")
FORMAT_VERSION = 2
E = TypeVar("E", bound=BaseModel)
_LINEAGE = TypeAdapter(Lineage)


class Run(BaseModel):
    """`run.json`. Beside it are `sql.json`, `encoders.json`, `model/` and the test cases' `predictions.parquet`."""

    format_version: int = FORMAT_VERSION
    id: str
    name: str | None
    created: datetime
    task: str
    model: str
    table: str
    config: dict[str, Any]
    seed: int
    is_refit: bool
    gives_probabilities: bool
    sees_future: bool = False
    fingerprint: str
    cutoffs: dict[str, str | None]
    cases: dict[str, int]  # by split
    metrics: dict[str, dict[str, float]]  # by split
    history: list[dict[str, float]]
    device: str
    seconds: float
    study: str | None = None  # that chose its settings
    continues: str | None = None  # the run that it started from
    learnt_until: datetime | None = None  # the time of the last label that the stored model may have seen
    folder: Path = Field(exclude=True)
    home: Workspace = Field(exclude=True)

    @property
    def predictions(self) -> Path:
        return self.folder / "predictions.parquet"

    @property
    def label(self) -> str:
        return self.model + " (sees the future)" * self.sees_future

    @property
    def headline(self) -> str:
        return "mrr" if self.task == "reranking" else "mrr@20"

    @cached_property
    def kind(self) -> ModelType:
        return find_model(self.model, self.home, self.task)

    def require_causal(self) -> None:
        if self.sees_future:
            raise SessrecError(f"{self.model} sees the future, so it can only be evaluated. Choose another run.")

    @cached_property
    def lineage(self) -> Lineage:
        with _reading(self.folder / "sql.json") as content:
            return _LINEAGE.validate_json(content)

    def encoders(self, kind: type[E]) -> E:
        with _reading(self.folder / "encoders.json") as content:
            return kind.model_validate_json(content)

    @cached_property
    def members(self) -> list["Run"]:
        """Copies of the runs that this one combines."""
        return [read_run(file, self.home) for file in sorted(self.folder.glob("members/*/run.json"))]

    def new_model(self, schema: BaseModel) -> Any:
        return self.kind(make_config(self.model, self.kind, self.config), schema, self.seed)

    def load_model(self, schema: BaseModel) -> Any:
        model = self.new_model(schema)
        model.load(self.folder / "model")
        return model

    def save(self, draft: Path, lineage: Lineage, encoders: BaseModel, model: Model[Any, Any]) -> None:
        """Complete the draft and give it the run's name, so that a run is either whole or not there."""
        (draft / "model").mkdir()
        model.save(draft / "model")
        (draft / "sql.json").write_bytes(_LINEAGE.dump_json(lineage, indent=1))
        (draft / "encoders.json").write_text(encoders.model_dump_json(), encoding="utf-8")
        (draft / "run.json").write_text(json.dumps(self.model_dump(mode="json"), indent=1), encoding="utf-8")
        draft.rename(self.folder)


@contextmanager
def draft_folder(home: Workspace) -> Iterator[Path]:
    draft = home.runs / f".{secrets.token_hex(8)}"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def list_runs(home: Workspace) -> list[Run]:
    """Oldest first. One that cannot be read is named and passed over, so that it does not block the others."""
    runs = []
    for file in home.runs.glob("[!.]*/run.json"):
        try:
            runs.append(read_run(file, home))
        except SessrecError as error:
            log.warning("%s", error)
    return sorted(runs, key=lambda run: run.created)


def find_run(home: Workspace, wanted: "str | Run | None", quietly: bool = False) -> Run:
    """By id, or else the latest with that name, or else the latest of all."""
    if isinstance(wanted, Run):
        wanted = wanted.id
    if wanted and (home.runs / wanted / "run.json").is_file():
        return read_run(home.runs / wanted / "run.json", home)
    runs = list_runs(home)
    if not runs:
        raise SessrecError(f"{home.root} has no runs yet. Make one with: sessrec train")
    matching = [run for run in runs if wanted in (None, run.name)]
    if not matching:
        raise SessrecError(
            f"There is no run {wanted}. The latest are: {', '.join(run.name or run.id for run in runs[-5:])}"
        )
    if not quietly:
        log.info("Using run %s, the latest%s.", matching[-1].id, f" named {wanted}" if wanted else "")
    return matching[-1]


def read_run(file: Path, home: Workspace) -> Run:
    with _reading(file) as content:
        stored = json.loads(content)
        if stored["format_version"] > FORMAT_VERSION:
            raise SessrecError(f"{file.parent} was made by a later sessrec. Upgrade to open it.")
        if stored["format_version"] == 1 and stored["model"] == "two-stage":
            stored["config"]["own_steps"] = 10  # what it was before it became a setting
        return Run(**stored, folder=file.parent, home=home)


@contextmanager
def _reading(file: Path) -> Iterator[bytes]:
    try:
        yield file.read_bytes()
    except (ValueError, KeyError, TypeError) as error:
        raise SessrecError(f"{file} is damaged. Restore it, or delete its folder.") from error
