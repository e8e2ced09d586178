"""A bundle: a run with its compiled SQL and a snapshot of the history, which needs no workspace."""

import json
import logging
import shutil
from datetime import UTC, datetime
from fnmatch import fnmatchcase
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from pydantic import BaseModel

from sessrec.database import Connection, column_types, connect, identifier, literal, one_row
from sessrec.errors import SessrecError
from sessrec.registry import own_files
from sessrec.replay import restore
from sessrec.run import Run, find_run
from sessrec.serving.answering import Answerer
from sessrec.serving.compiling import Statement
from sessrec.serving.recommender import NextItemAnswerer
from sessrec.serving.requests import Rows
from sessrec.serving.reranker import ListAnswerer
from sessrec.workspace import TEMPLATE, Location, Workspace

log = logging.getLogger("sessrec")
FORMAT_VERSION = 1
MANIFEST = "bundle.json"
ANSWERERS: dict[str, type[Answerer]] = {"reranking": ListAnswerer, "next_item": NextItemAnswerer}
USER_COLUMNS = {"user_key", "user_id"}
PER_ACTION = ("since_*_seconds", "has_since_*", "is_after_*")
LATEST_EVENTS = 10_000  # whose items are the answer to an empty session


class Manifest(BaseModel):
    """Beside it are `run/`, `history/` and, for a workspace's own model, `models_py/`."""

    format_version: int = FORMAT_VERSION
    created: datetime
    history_until: datetime | None  # the log's last event, if it has times
    holds_users: bool
    hash_probe: int
    settings: dict[str, Any]
    statements: dict[str, Statement]
    popular: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        stored = json.loads((folder / MANIFEST).read_bytes())
        if stored["format_version"] > FORMAT_VERSION:
            raise SessrecError(f"{folder} was exported by a later sessrec. Upgrade to open it.")
        with connect() as db:
            if stored["hash_probe"] != _probe(db):
                raise SessrecError(f"{folder} holds keys from another DuckDB version. Export it again with this one.")
        return cls(**stored)


def is_bundle(folder: object) -> bool:
    return isinstance(folder, str | Path) and (Path(folder) / MANIFEST).is_file()


def export(run: str | Run, folder: str | Path, *, workspace: Location = None) -> Path:
    """Write a bundle for `load` and `sessrec serve`. It takes the place of an earlier one only once it is whole."""
    home, target = Workspace.find(workspace), Path(folder).resolve()
    chosen = find_run(home, run)
    if target.exists() and not is_bundle(target) and (target.is_file() or any(target.iterdir())):
        raise SessrecError(f"{target} is there already and is no bundle. Name a new or empty folder.")
    if is_bundle(target) and (
        others := {path.name for path in target.iterdir()} - {MANIFEST, "run", "history", "models_py"}
    ):
        raise SessrecError(f"{target} holds {min(others)}, which a new bundle would replace. Move it out first.")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=target.parent, prefix=".sessrec-") as scratch:
        with home.connect() as db:
            manifest = write_bundle(db, chosen, Path(scratch) / "new")
        if target.exists():
            target.rename(Path(scratch) / "old")
        (Path(scratch) / "new").rename(target)
    if manifest.holds_users:
        log.warning("The bundle holds each user's history, under hashed ids, because %s may read it.", chosen.model)
    return target


def write_bundle(db: Connection, run: Run, folder: Path) -> Manifest:
    run.require_causal()
    restore(db, run.lineage, run.cutoffs)
    db.execute("set arrow_large_buffer_size = true")
    answerer, settings = ANSWERERS[run.task], run.lineage["raw_events"].settings
    statements = answerer.compile(db, run, Rows(settings).types)
    lookups = {lookup.name: lookup for statement in statements.values() for lookup in statement.lookups}
    tables = sorted({table for statement in statements.values() for table in statement.tables})
    knows_users = "user" in settings["columns"] and _may_read_users(run, answerer.reads(run))
    by_user = [table for table in tables if USER_COLUMNS & {*column_types(db, identifier(table))}]
    holds_users = knows_users and bool(by_user or [each for each in lookups.values() if USER_COLUMNS & {*each.keys}])

    def rows(table: str) -> str:
        """With no user, a row cannot be found by its user either, and is left out of that lookup."""
        types = column_types(db, identifier(table))
        blank = ", ".join(f"null::{types[name]} as {name}" for name in USER_COLUMNS & {*types} if not holds_users)
        return f"select * {f'replace ({blank})' if blank else ''} from {identifier(table)}"

    history = folder / "history"
    history.mkdir(parents=True)
    for lookup in lookups.values():
        lookup.write(db, rows(lookup.table), history)
    for table in tables:
        db.execute(f"copy ({rows(table)}) to {literal(history / f'{table}.parquet')}")
    if tables:
        log.warning("Each request will scan %s. To look rows up instead, see docs/serving.md.", ", ".join(tables))

    shutil.copytree(run.folder, folder / "run", ignore=shutil.ignore_patterns("predictions.parquet", "sql.json"))
    for name, file in own_files(run.home).items():
        if name in [each.model for each in (run, *run.members)]:
            (folder / "models_py").mkdir(exist_ok=True)
            shutil.copyfile(file, folder / "models_py" / file.name)

    events = "from stg_events where origin = 'log'"
    latest = (
        f"select reference {events} and item_key is not null order by event_time desc, row_id limit {LATEST_EVENTS}"
    )
    popular = db.sql(f"select reference from ({latest}) group by 1 order by count(*) desc, 1 limit 1000").fetchall()
    manifest = Manifest(
        created=datetime.now(UTC),
        history_until=one_row(db, f"select max(event_time) {events}")[0] if "time" in settings["columns"] else None,
        holds_users=holds_users,
        hash_probe=_probe(db),
        settings=settings,
        statements=statements,
        popular=[item for (item,) in popular],
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1), encoding="utf-8")
    return manifest


def _may_read_users(run: Run, features: list[str]) -> bool:
    """Only the log's own columns, and the shipped ones outside the `user` group, are known not to."""
    settings = run.lineage["raw_events"].settings
    known = [*settings["context"], *settings["slot_values"], *settings["item_attributes"], *PER_ACTION]
    schema = yaml.safe_load((TEMPLATE / "dbt_project/models/marts/marts.yml").read_text(encoding="utf-8"))
    for column in (column for model in schema["models"] for column in model.get("columns", ())):
        known += [column["name"]] if column.get("config", {}).get("meta", {}).get("group") != "user" else []
    return not all(any(fnmatchcase(feature, name) for name in known) for feature in features)


def _probe(db: Connection) -> int:
    return int(one_row(db, "select hash('sessrec')")[0])
