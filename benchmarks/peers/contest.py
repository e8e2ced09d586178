"""Runs a contestant's script in an environment of its own, on one core, and keeps what it hands in."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

TORCH = "torch==2.13.0"
REQUIREMENTS = {
    "recbole": ["recbole==1.2.1", TORCH, "numpy==1.26.*", "pandas<3", "pyarrow<21"],
    "rectools": ["rectools[torch]==0.19.0", TORCH, "pyarrow<21"],
    "feast": ["feast[duckdb]==0.69.0"],
    "polars": ["polars==2.2.0", "pandas", "pyarrow"],
}
MOST_SECONDS = 1500
MOST_GIGABYTES = 16  # so that a contestant cannot take the machine down
Answer = dict[str, Any]


class FailedError(Exception):
    """The reason goes in the table."""


@dataclass(frozen=True)
class Contest:
    folder: Path
    core: int

    def answers(self, script: str, data: Path, *choices: str) -> list[Answer]:
        """A script that has finished in this folder is not run again."""
        place = self.folder / "-".join([script, data.name, *choices])
        if not (place / "peak").exists():
            shutil.rmtree(place, ignore_errors=True)
            place.mkdir(parents=True)
            print(place.name, file=sys.stderr)
            command = [self.python(script.split("_")[0]), Path(__file__).with_name(f"{script}.py"), data, *choices]
            with (place / "output.txt").open("w") as output:
                process = subprocess.Popen(
                    [*map(str, command)],
                    cwd=place,
                    stdout=output,
                    stderr=output,
                    preexec_fn=self._confine,
                    env=os.environ | {"OMP_NUM_THREADS": "1"},
                )
            while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
                if psutil.Process(process.pid).memory_info().rss > MOST_GIGABYTES * 1e9:
                    process.kill()
                    raise FailedError(f"stopped on passing {MOST_GIGABYTES} GB")
                time.sleep(0.2)
            _, status, usage = ended
            if status:
                raise FailedError(
                    f"failed: {''.join((place / 'output.txt').read_text().strip().splitlines()[-1:]) or 'killed'}"
                )
            (place / "peak").write_text(str(usage.ru_maxrss / 1e6))
        found = map(json.loads, (place / "answers.jsonl").read_text().splitlines())
        return [
            each | {"file": place / each["file"], "gigabytes": float((place / "peak").read_text())} for each in found
        ]

    def _confine(self) -> None:
        os.sched_setaffinity(0, {self.core})
        resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))

    def python(self, peer: str) -> Path:
        if peer not in REQUIREMENTS:
            return Path(sys.executable)
        python = self.folder / peer / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", self.folder / peer], check=True)
        done = subprocess.run([python, "-m", "pip", "install", *REQUIREMENTS[peer]], capture_output=True, text=True)
        if done.returncode:
            raise FailedError(f"cannot be installed: {done.stderr.splitlines()[-1]}")
        return python
