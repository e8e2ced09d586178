"""Helpers that the tests share."""

import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import httpx
import pandas as pd
import pytest

import sessrec
from sessrec.dbt_runs import run_dbt

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared" / "data"
BIN = Path(sys.executable).parent
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the real logs in ../shared/data are absent")


def slow_but(cases, *usual):
    """Cases that differ little and take long. Those past the usual ones run with `pytest -m slow`."""
    return [each if each in usual else pytest.param(each, marks=pytest.mark.slow) for each in cases]


def run(*command, cwd, ok=True, **options):
    """One of the installed commands. Whatever happens, a user never sees a traceback."""
    done = subprocess.run(
        [BIN / command[0], *map(str, command[1:])], cwd=cwd, capture_output=True, text=True, **options
    )
    assert "Traceback" not in done.stdout + done.stderr, done.stderr
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def built(folder, log, **options):
    """`init`, with its one call of dbt widened to every model, as a second call would take as long again."""
    with patch("sessrec.creation.run_dbt", lambda root, database, *_, level: run_dbt(root, database, level=level)):
        sessrec.init(folder, log, **options)
    return folder


def rows(workspace, query):
    frame = sessrec.sql(query, workspace=workspace).astype(object)
    return [tuple(row) for row in frame.where(frame.notna(), None).itertuples(index=False)]


def write_csv(path, records, **options):
    pd.DataFrame(records).to_csv(path, index=False, **options)
    return path


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


@contextmanager
def serving(*arguments, cwd, command=(BIN / "sessrec",), **options):
    """A client of `sessrec serve` on a free port of loopback. Its `server` is the process."""
    server = subprocess.Popen(
        [*command, "serve", *arguments, "--port", "0"], cwd=cwd, stderr=subprocess.PIPE, text=True, **options
    )
    try:
        said = ""
        while not (address := re.search(r"Serving run .* at (http\S+)", said)):
            said += (line := server.stderr.readline())
            assert line, said
        with httpx.Client(base_url=address[1], timeout=60, trust_env=False) as client:
            client.server = server
            yield client
    finally:
        server.terminate()
        said = server.communicate(timeout=60)[1]
    assert (server.returncode, "Traceback" in said) == (0, False), said
