"""Runs dbt in a process of its own, since it keeps the database open for as long as it lives."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from sessrec.database import connect, explain
from sessrec.errors import SessrecError

log = logging.getLogger("sessrec")
# Looking for garbage at Python's usual pace takes a tenth of a small build.
DBT = "import gc; gc.set_threshold(200_000); from dbt.cli.main import cli; cli()"


def run_on_copy(database: Path, *arguments: str, level: int = logging.INFO) -> None:
    """dbt works on a copy of the database, which takes the original's place only once it is whole.

    Until then the earlier tables can be read, and after a failure they are untouched.
    """
    scratch = database.parent / "target" / "next" / database.name
    with ExitStack() as stack:
        if database.exists():
            with connect(database, write=True) as db:
                db.execute("checkpoint")
        shutil.rmtree(scratch.parent, ignore_errors=True)
        scratch.parent.mkdir(parents=True)
        stack.callback(shutil.rmtree, scratch.parent, ignore_errors=True)
        if database.exists():
            shutil.copyfile(database, scratch)
            stack.enter_context(connect(database))  # keeps writers out, whose changes the swap would lose
        run_dbt(database.parent, scratch, *arguments, level=level)
        with connect(scratch, write=True) as db:
            db.execute("checkpoint")
        scratch.replace(database)


def take_spark_build(database: Path) -> None:
    """Copy into the database what `dbt run --target spark` wrote, if that is the latest build."""
    root = database.parent
    for mark in root.glob("spark/_built/part-*"):
        if database.exists() and mark.stat().st_mtime < database.stat().st_mtime:
            return
        if not (said := mark.read_text(encoding="utf-8").strip()):
            if database.exists():
                return
            raise SessrecError("The Spark build stopped before it was whole. Finish it with: dbt run --target spark")
        build = json.loads(said)
        for file in [root / "dbt_project.yml", *root.glob("dbt_project/**/*.sql")]:
            if file.stat().st_mtime > build["began"]:
                raise SessrecError(f"{file} has changed since Spark built the tables. Build them again with: dbt run")
        log.info("Copying the tables that Spark built.")
        run_on_copy(database, "--target", "from_spark", "--vars", json.dumps(build["vars"]), level=logging.DEBUG)
        mark.unlink()


def run_dbt(root: Path, database: Path, *arguments: str, level: int = logging.INFO) -> None:
    command = [sys.executable, "-P", "-c", DBT, "run", *arguments, "--no-write-json"]
    command += ["--log-format", "json", "--no-use-colors", "--project-dir", ".", "--profiles-dir", "."]
    environment = os.environ | {"SESSREC_DATABASE": str(database.relative_to(root))}
    faults = []
    with subprocess.Popen(
        command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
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
