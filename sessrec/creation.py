"""Makes a workspace around a user's log."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sessrec import project_file
from sessrec.building import profile
from sessrec.database import Connection, connect
from sessrec.dbt_runs import run_dbt
from sessrec.errors import SessrecError
from sessrec.logs.mapping import map_items, map_log
from sessrec.logs.roles import Named, check_roles
from sessrec.logs.sample import Sample
from sessrec.logs.sources import Log, Source, as_list, describe, in_columns_of
from sessrec.workspace import TEMPLATE, Workspace

log = logging.getLogger("sessrec")
Logs = Log | Sequence[Log]
OWN_FILES = ("dbt_project.yml", "profiles.yml", "dbt_project", "sessrec.duckdb")


def init(
    folder: str | Path,
    logs: Logs,
    *,
    test: Logs | None = None,
    items: Logs | None = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    actions: Mapping[str, str] | None = None,
    settings: Mapping[str, object] | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Make a workspace in `folder`, stage the log there, and return the log's profile.

    A log is a file, a folder, a glob or a DataFrame. `columns` maps roles to columns, `actions` maps the
    log's actions to their kinds, and `settings` are vars of dbt_project.yml. After a failure nothing is left.
    """
    root = Path(folder).expanduser().resolve()
    if root.is_file() or any((root / name).exists() for name in OWN_FILES):
        raise SessrecError(
            f"{root} {'is a file' if root.is_file() else 'already holds a workspace or a dbt project'}. "
            "Choose another folder."
        )
    named = {role: [names] if isinstance(names, str) else names for role, names in (columns or {}).items()}
    check_roles(named)
    chosen = project_file.read_settings(settings or {})
    ours = [root / name for name in (*OWN_FILES, "sessrec.duckdb.wal", "frames", "target", "logs", ".user.yml")]
    made = [path for path in (root, *ours) if not path.exists()]
    try:
        with connect() as db:
            files = {"logs": logs, "test_logs": test, "item_files": items}
            sources = {
                name: describe(db, as_list(each), root / "frames" / name, encoding) for name, each in files.items()
            }
            mapping, found = _map(db, sources, named, actions or {}, chosen)
        root.mkdir(parents=True, exist_ok=True)
        paths = {name: [source.as_setting(root) for source in each] for name, each in sources.items()}
        (root / "dbt_project.yml").write_text(project_file.render(found | chosen, paths | mapping), encoding="utf-8")
        shutil.copyfile(TEMPLATE / "profiles.yml", root / "profiles.yml")
        shutil.copytree(TEMPLATE / "dbt_project", root / "dbt_project", copy_function=shutil.copyfile)
        log.info("%s\nReading the log.", _describe(mapping, found | chosen))
        home = Workspace(root)
        run_dbt(root, home.database, "--select", "+log_profile", level=logging.DEBUG)
        return profile(home)
    except BaseException:
        for path in made:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        raise


def _map(
    db: Connection, sources: dict[str, list[Source]], named: Named, actions: Mapping[str, str], chosen: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    if not sources["logs"]:
        raise SessrecError("There is no log to read. Name at least one file.")
    missing_values = (project_file.DEFAULTS | chosen)["missing_values"]
    first = sources["logs"][0]
    sources["logs"] = in_columns_of(db, first, sources["logs"])
    sample = Sample.of(db, sources["logs"], missing_values)
    if not sample.ask("count(*)"):
        raise SessrecError(f"{sample.name} is empty: it has no rows that can be read below its header.")
    mapping, found = map_log(sample, named, actions, chosen.get("list_separator"))
    needed = [
        column for role, column in mapping["columns"].items() if role in ("session", "time", "action", "item", "shown")
    ]
    for name in ("logs", "test_logs"):
        sources[name] = in_columns_of(db, first, sources[name], needed)
    if not sources["item_files"]:
        return mapping | {"item_columns": {}, "item_attributes": {}}, found
    item_mapping, item_found = map_items(Sample.of(db, sources["item_files"], missing_values), named, mapping)
    return mapping | item_mapping, item_found | found


def _describe(mapping: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    lines = {"layout": mapping["layout"]}
    lines |= {
        role: column if isinstance(column, str) else " + ".join(column) for role, column in mapping["columns"].items()
    }
    lines |= {f"items: {role}": column for role, column in mapping["item_columns"].items()}
    for name in ("context", "slot_values", "item_attributes"):
        lines[name] = ", ".join(f"{entry['column']} ({entry['type']})" for entry in mapping[name].values())
    for kind in sorted(set(mapping["actions"].values())):
        lines[f"{kind} actions"] = ", ".join(action for action, each in mapping["actions"].items() if each == kind)
    lines |= {name: str(value) for name, value in settings.items() if value != project_file.DEFAULTS[name]}
    return "\n".join(
        ["The mapping, which dbt_project.yml keeps:", *(f"  {name:17} {text}" for name, text in lines.items() if text)]
    )
