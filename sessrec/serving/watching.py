"""Keeps a service up to date with its run and history, and keeps the old one if the new one is broken."""

import logging
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from sessrec.database import connect, scratch_folder
from sessrec.errors import SessrecError
from sessrec.run import find_run
from sessrec.serving.bundle import MANIFEST, is_bundle, write_bundle
from sessrec.serving.queueing import LANES
from sessrec.serving.service import Service
from sessrec.workspace import Location, Workspace

log = logging.getLogger("sessrec")
POLL_SECONDS = 1.0
QUIET_POLLS = 2  # a build is taken to be over when its files have been still for this many


class Watcher:
    """Follows a bundle's folder, or else a run of a workspace: the latest with its name, over the latest build."""

    def __init__(self, run: str, workspace: Location) -> None:
        self._wanted = run
        self._home = None if is_bundle(run) else Workspace.find(workspace)
        self.fault: str | None = None  # why the newest run or snapshot is not the one being served
        self._tried = self._state()
        self.service = self._load(self._tried)

    def follow(self, stop: threading.Event) -> None:
        before, quiet = self._tried, 0
        while not stop.wait(POLL_SECONDS):
            try:
                state = self._state()
                before, quiet = state, quiet + 1 if state == before else 0
                if state != self._tried and quiet >= QUIET_POLLS:
                    self._tried = state
                    service = self._load(state)
                    if service.run.task != self.service.run.task:
                        raise SessrecError(f"Run {service.run.id} is for the other task.")
                    self.service, self.fault = service, None
                    log.info("Now serving run %s, with the history as it is now.", service.run.id)
            except (SessrecError, OSError) as error:
                if self.fault != str(error):
                    log.warning("Still serving run %s. %s", self.service.run.id, error)
                self.fault = str(error)

    def _state(self) -> tuple[str, list[tuple[int, ...]]]:
        if self._home is None:
            return self._wanted, _versions([Path(self._wanted) / MANIFEST])
        return find_run(self._home, self._wanted, quietly=True).id, _versions(_database_files(self._home))

    def _load(self, state: tuple[str, object]) -> Service:
        if self._home is None:
            return Service(Path(self._wanted).resolve(), lanes=LANES)
        # In a process of its own, so that its memory goes back to the system.
        scratch = TemporaryDirectory(prefix="sessrec-")
        command = [sys.executable, "-P", "-m", __name__, str(self._home.root), state[0], scratch.name]
        if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
            raise SessrecError(done.stderr.strip() or "The snapshot was stopped. Is the memory full?")
        print(done.stderr, end="", file=sys.stderr)
        return Service(Path(scratch.name), scratch, LANES)


def _database_files(home: Workspace) -> list[Path]:
    return [file for file in (home.database, home.database.with_suffix(".duckdb.wal")) if file.exists()]


def _versions(files: list[Path]) -> list[tuple[int, ...]]:
    return [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, files)]


def _snapshot(home: Workspace, run: str, folder: Path) -> None:
    """From a copy of the database: to open it, even to read, would lock `dbt run` out."""
    if not home.database.exists():
        raise SessrecError(f"{home.root} has no tables yet. Build them with: dbt run")
    with scratch_folder() as scratch:
        versions = _versions(_database_files(home))
        for file in _database_files(home):
            shutil.copyfile(file, scratch / file.name)
        if versions != _versions(_database_files(home)):
            raise SessrecError("A build is under way. Try again when it has finished.")
        with connect(scratch / home.database.name) as db:
            write_bundle(db, find_run(home, run), folder)


if __name__ == "__main__":
    try:
        _snapshot(Workspace(Path(sys.argv[1])), sys.argv[2], Path(sys.argv[3]))
    except (SessrecError, OSError) as fault:
        sys.exit(str(fault))
