import shutil

import pytest
from support import built, write_csv

from sessrec.simulated import simulate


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
    return shutil.copytree(store, tmp_path / "moved", ignore=shutil.ignore_patterns("runs"))
