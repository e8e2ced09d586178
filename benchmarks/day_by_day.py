"""Adds a log's days one at a time. Each day, a run that is continued stands beside one that is trained afresh."""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
from measuring import print_table

import sessrec
from sessrec.run import Run
from sessrec.tasks import task_named


def trained(workspace: Path, start: Run | None) -> tuple[Run, float]:
    started = time.process_time()
    return sessrec.train(start=start, workspace=workspace), time.process_time() - started


def day(number: int, workspace: Path, start: Run) -> tuple[Run, list[object]]:
    sessrec.build(workspace)
    (continued, its_seconds), (afresh, seconds) = trained(workspace, start), trained(workspace, None)
    ours, theirs = (
        task_named(run.task).outcomes(run.predictions, run, None, workspace)[run.model] for run in (continued, afresh)
    )
    scores = (
        f"{100 * each.metrics['hit_rate@20']:.2f} / {100 * each.metrics['mrr@20']:.2f}" for each in (ours, theirs)
    )
    gain = "{:+.2f} ({:+.2f}, {:+.2f})".format(*(100 * each for each in ours.gain_over(theirs)))
    return continued, [number, f"{len(ours.cases):,}", *scores, gain, f"{its_seconds:.0f} s; {seconds:.0f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", help="Globo's clicks")
    parser.add_argument("--days", type=int, nargs=2, default=[2, 5], metavar=("FIRST", "LAST"))
    parser.add_argument("--one-user-in", type=int, default=1)
    given = parser.parse_args()
    with TemporaryDirectory() as name, duckdb.connect() as db:
        days, workspace = Path(name) / "days", Path(name) / "ws"
        days.mkdir()
        clicks = db.read_parquet(given.log).filter(f"user_id % {given.one_user_in} = 0")
        clicks = clicks.select("*, 1 + (click_timestamp - min(click_timestamp) over ()) // 86400000 as day")

        def add(number: int) -> None:
            clicks.filter(f"day = {number}").select("* exclude (day)").write_parquet(f"{days}/{number:03}.parquet")

        def rows() -> Iterator[list[object]]:
            first, last = given.days
            for number in range(1, first + 1):
                add(number)
            sessrec.init(workspace, days)
            sessrec.build(workspace)
            run, _ = trained(workspace, None)
            for number in range(first + 1, last + 1):
                add(number)
                run, row = day(number, workspace, run)
                yield row

        print_table(["Day", "Test cases", "Continued", "Afresh", "MRR gained (95% interval)", "Processor time"], rows())


if __name__ == "__main__":
    main()
