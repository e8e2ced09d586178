"""Times commands as a user runs them, and prints tables as the docs hold them."""

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import sessrec

BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # peak resident memory

    def __str__(self) -> str:
        return (
            f"{self.seconds:.{2 if self.seconds < 1 else 1 if self.seconds < 100 else 0}f} s, {self.gigabytes:.1f} GB"
        )


def cost(program: str, *arguments: object, cwd: Path) -> Cost:
    started = time.perf_counter()
    command = [str(BIN / program), *map(str, arguments)]
    process = subprocess.Popen(command, cwd=cwd, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    spent = Cost(time.perf_counter() - started, usage.ru_maxrss / 1e6)
    print(f"{program} {arguments[0]}: {spent}", file=sys.stderr)
    return spent


def workspace_over(pattern: str, log: Path, folder: Path) -> None:
    """With no database, so that a build starts from nothing. The mapping is chosen on the top of the CSV `log`."""
    folder.mkdir()
    with log.open() as lines:
        (folder / "top.csv").write_text("".join(lines.readlines(5_000_000)))
    sessrec.init(folder, folder / "top.csv")
    settings = folder / "dbt_project.yml"
    settings.write_text(settings.read_text().replace("top.csv", pattern))
    (folder / "sessrec.duckdb").unlink()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in chain([header, ["---"] * len(header)], rows):
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
