"""Time of each command, the Python API and HTTP, on simulated logs with these numbers of sessions.

Usage: python benchmarks/speed.py 200 5000 50000
"""

import re
import shlex
import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from measuring import BIN, cost, print_table

import sessrec
from sessrec.simulated import simulate

SEED = 2027  # of logs that nothing else uses
COMMANDS = [
    "sessrec --help",
    "sessrec init . days",
    "dbt run",
    "sessrec sql 'select sum(global_clicks) from subsession_candidates'",
    "sessrec check",
    "sessrec tune --trials 4 --top 0",
    "sessrec train --name live",
    "sessrec evaluate",
    "sessrec evaluate --rolling",
    "sessrec report",
    "sessrec runs",
    "sessrec models",
    "sessrec predict new.csv -o out.csv",
    "sessrec export live bundle",
]


def usual(call: Callable[[], object]) -> str:
    return f"{1000 * median(timeit.repeat(call, number=1, repeat=50)):.0f} ms"


def measure(sessions: int, folder: Path) -> dict[str, object]:
    log, new = simulate(sessions, SEED)[0], simulate(sessions // 10, SEED + 1)[0]
    (folder / "days").mkdir()
    log.to_csv(folder / "days" / "1.csv", index=False)
    is_click = new["action"] == "click"
    new.assign(reference=new["reference"].mask(is_click, "")).to_csv(folder / "new.csv", index=False)
    figures: dict[str, object] = {"rows; lists to predict": f"{len(log):,}; {is_click.sum():,}"}
    figures |= {f"`{command}`": f"{cost(*shlex.split(command), cwd=folder).seconds:.1f} s" for command in COMMANDS}

    click: dict[Any, Any] = log[log["action"] == "click"].iloc[-1].to_dict()
    events = log[(log["session_id"] == click["session_id"]) & (log["step"] < click["step"])]
    lists = {"items": click.pop("shown").split("|"), "prices": click.pop("prices").split("|"), "context": click}
    service = sessrec.load(folder / "bundle")
    figures["`sessrec.load(...).rerank`, the median"] = usual(lambda: service.rerank(events, **lists))
    command = [str(BIN / "sessrec"), "serve", "bundle", "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as server, httpx.Client() as client:
        address = next(found[0] for line in server.stderr or () if (found := re.search(r"http://\S+", line)))
        body = lists | {"events": events.to_dict("records")}
        figures["`POST /rerank`, the median"] = usual(
            lambda: client.post(f"{address}/rerank", json=body).raise_for_status()
        )
        server.terminate()
    return figures


if __name__ == "__main__":
    results = []
    for size in map(int, sys.argv[1:]):
        with TemporaryDirectory() as name:
            results.append(measure(size, Path(name)))
    header = ["", *(f"{int(size):,} sessions" for size in sys.argv[1:])]
    print_table(header, ([name, *(result[name] for result in results)] for name in results[0]))
