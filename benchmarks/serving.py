"""Latency, throughput and memory of `sessrec serve`, with the load generator on loopback.

Usage: python benchmarks/serving.py WORKSPACE RUN [--rates 100 500] [--seconds 20] [--soak RATE SECONDS]

Each request is a real session of the workspace's log, up to one of its cases. Load is open: requests leave on
schedule whether or not earlier ones have come back, and latency counts from that schedule.
"""

import argparse
import asyncio
import itertools
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import aiohttp
import numpy as np
import psutil

import sessrec
from sessrec.run import Run, find_run
from sessrec.workspace import Workspace

SESSIONS = 3000


def requests(run: Run) -> list[bytes]:
    settings = run.lineage["raw_events"].settings
    roles = settings["columns"]
    cases = "int_cases" if run.task == "reranking" else "int_prefixes"
    rows = sessrec.sql(f"""
        with chosen as (
            select session_key, arg_min(event_order, hash(row_id)) as last from {cases}
            group by 1 order by 1 limit {SESSIONS}
        )
        select session_key, raw_events.* exclude (_file, _row_hash, _fault, _origin)
        from stg_events inner join chosen using (session_key) inner join raw_events on row_id = raw_events.rowid
        where event_order <= last order by session_key, event_order
    """, workspace=run.home)  # fmt: skip
    bodies = []
    for _, session in itertools.groupby(rows.to_dict("records"), lambda row: row.pop("session_key")):
        events = [{name: cell for name, cell in row.items() if isinstance(cell, str)} for row in session]
        body: dict[str, object] = {"events": events}
        if run.task == "reranking":
            click = events.pop()
            lists = {"items": click.pop(roles["shown"]), "prices": click.pop(roles["prices"])}
            body |= {name: text.split(settings["list_separator"]) for name, text in lists.items()} | {"context": click}
        bodies.append(json.dumps(body).encode())
    print(f"{len(bodies):,} sessions of {len(rows) / len(bodies):.1f} rows on average\n")
    return bodies


async def load(url: str, bodies: Iterator[bytes], rate: int | None, seconds: float) -> str:
    """With no rate, one request at a time."""
    latencies: list[float] = []
    statuses: Counter[int] = Counter()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as client, asyncio.TaskGroup() as tasks:

        async def ask(due: float) -> None:
            async with client.post(url, data=next(bodies)) as response:
                await response.read()
            statuses[response.status] += 1
            latencies.extend([time.perf_counter() - due] if response.status == 200 else [])

        due = started = time.perf_counter()
        while due < started + seconds:
            if rate is None:
                await ask(due)
                due = time.perf_counter()
            else:
                tasks.create_task(ask(due))
                await asyncio.sleep((due := due + 1 / rate) - time.perf_counter())
    p50, p99 = 1000 * np.quantile(latencies, [0.5, 0.99])
    others = ", ".join(f"{count:,} of {status}" for status, count in statuses.items() if status != 200)
    return f"{statuses[200] / (time.perf_counter() - started):.0f} | {p50:.0f} | {p99:.0f} | {others or 'none'}"


def main(workspace: str, run: str, rates: list[int], seconds: float, soak: list[int] | None) -> None:
    chosen = find_run(Workspace.find(workspace), run)
    bodies, started = itertools.cycle(requests(chosen)), time.perf_counter()
    command = [str(Path(sys.executable).parent / "sessrec"), "serve", chosen.id, "--port", "0"]
    with subprocess.Popen(command, cwd=workspace, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr or () if (found := re.search(r"http://\S+", line)))
            url = f"{address}/{'rerank' if chosen.task == 'reranking' else 'recommend'}"
            print(f"Ready in {time.perf_counter() - started:.0f} s\n")
            print(
                "| Sent per second | Answered | p50, ms | p99, ms | Refused | Own memory, MB |\n" + "| --- " * 6 + "|"
            )
            asyncio.run(load(url, bodies, 50, 3))  # a neural model compiles for each length that it meets
            steps = [(rate, seconds) for rate in (None, *rates)]
            for rate, length in steps + ([(soak[0], soak[1] / 10)] * 10 if soak else []):
                figures = asyncio.run(load(url, bodies, rate, length))
                memory = psutil.Process(server.pid).memory_info()  # less the mapped history, which the system may drop
                print(
                    f"| {rate or 'one at a time'} | {figures} | {(memory.rss - memory.shared) / 1e6:.0f} |", flush=True
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace")
    parser.add_argument("run")
    parser.add_argument("--rates", nargs="*", type=int, default=[100, 250, 500])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--soak", nargs=2, type=int)
    main(**vars(parser.parse_args()))
