"""`dbt run`, all or nothing."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from sessrec.database import explain, frame
from sessrec.errors import SessrecError
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")


def build(workspace: Location = None) -> pd.DataFrame:
    """Build every table and return the log's profile.

    dbt works on a copy of the database, which takes the original's place only once it is whole. Until then
    the earlier tables can be read, and after a failure they are untouched.
    """
    home = Workspace.find(workspace)
    scratch = home.root / "target" / "next" / home.database.name
    with ExitStack() as stack:
        if home.database.exists():
            with home.connect(write=True) as db:
                db.execute("checkpoint")
        shutil.rmtree(scratch.parent, ignore_errors=True)
        scratch.parent.mkdir(parents=True)
        stack.callback(shutil.rmtree, scratch.parent, ignore_errors=True)
        if home.database.exists():
            shutil.copyfile(home.database, scratch)
            stack.enter_context(home.connect())  # keeps writers out, whose changes the swap would lose
        run_dbt(home, scratch)
        with Workspace(scratch.parent).connect(write=True) as db:
            db.execute("checkpoint")
        scratch.replace(home.database)
    return profile(home)


def profile(home: Workspace) -> pd.DataFrame:
    with home.connect() as db:
        return frame(db, "select measure, value from log_profile order by place, measure")


def run_dbt(home: Workspace, database: Path, *arguments: str, level: int = logging.INFO) -> None:
    """In a process of its own, since dbt keeps the database open for as long as it lives."""
    command = [sys.executable, "-P", "-c", "from dbt.cli.main import cli; cli()", "run", *arguments]
    command += ["--log-format", "json", "--no-use-colors", "--project-dir", ".", "--profiles-dir", "."]
    environment = os.environ | {"SESSREC_DATABASE": str(database.relative_to(home.root))}
    faults = []
    with subprocess.Popen(
        command, cwd=home.root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
    ) as dbt:
        try:
            for line in dbt.stdout or ():
                if not line.startswith("{"):
                    faults.append(line.rstrip())
                    continue
                event = json.loads(line)
                name, data = event["info"]["name"], event["data"]
                if name == "LogModelResult":
                    model, seconds = data["node_info"]["node_name"], data.get("execution_time", 0)
                    log.log(level, "%2d/%d %s (%.1f s)", data["index"], data["total"], model, seconds)
                elif name in ("RunResultError", "MainEncounteredError"):
                    faults.append(_cause(event["info"]["msg"]))
        except BaseException:
            dbt.kill()
            raise
    if dbt.returncode:
        raise SessrecError("\n".join(faults) or f"dbt was stopped (status {dbt.returncode}). Is the memory full?")


def _cause(message: str) -> str:
    """A fault of the log needs no model's name; a fault of the SQL does."""
    about_input = re.search(r"(Invalid Input|IO) Error: .*", message, re.DOTALL)
    return explain(about_input.group() if about_input else message)
