import gc
import os
import shutil

import pytest
from playwright.sync_api import sync_playwright
from support import built, write_csv

from sessrec.simulated import simulate

# Two workers share the cores, and most of their time goes on tracing networks and starting dbt.
gc.set_threshold(200_000)
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "DBT_LOG_LEVEL_FILE": "none"}


@pytest.fixture(scope="session")
def simulated():
    """A small simulated log and its items."""
    return simulate(sessions=400, seed=1)


@pytest.fixture(scope="session")
def store(simulated, tmp_path_factory):
    """A built workspace with its log inside. Tests may add runs to it, and nothing else."""
    folder = tmp_path_factory.mktemp("store") / "ws"
    folder.mkdir()
    return built(
        folder, write_csv(folder / "log.csv", simulated[0]), items=write_csv(folder / "items.csv", simulated[1])
    )


@pytest.fixture
def workspace(store, tmp_path):
    """A copy to change. That it works at all shows that a workspace can be moved."""
    return shutil.copytree(store, tmp_path / "moved", ignore=shutil.ignore_patterns("runs", "studies"))


@pytest.fixture
def page():
    """A tab of headless Chromium. `faults` gathers its errors, and `fetched` what it asked the network for."""
    executable = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not executable:
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=executable).new_page()
        tab.faults, tab.fetched = [], []
        tab.on("console", lambda message: message.type == "error" and tab.faults.append(message.text))
        tab.on("pageerror", lambda error: tab.faults.append(error))
        tab.on("dialog", lambda dialog: (tab.faults.append(dialog.message), dialog.dismiss()))
        tab.on("request", lambda request: request.url.startswith("http") and tab.fetched.append(request.url))
        yield tab
