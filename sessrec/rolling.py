"""A run's test score over successive windows of time, which shows how fast it goes stale."""

from collections.abc import Mapping

import pandas as pd

from sessrec.durations import seconds_in
from sessrec.errors import SessrecError
from sessrec.metrics import at_cutoffs, interval
from sessrec.run import Run
from sessrec.tasks import Outcome, task_named

WINDOWS = 10


def by_window(run: Run, outcomes: Mapping[str, Outcome], window: str | None) -> pd.DataFrame:
    """Windows are `window` long, or else hold a tenth of the cases each. One with no cases has no row."""
    task, own = task_named(run.task), outcomes[run.model].cases
    with run.home.connect() as db:
        db.register("_scored", own.reset_index()[[task.KEY]])
        found = db.sql(f"select {task.KEY}, _time from ({task.LABEL_TIMES}) semi join _scored using ({task.KEY})").df()
    times = found.set_index(task.KEY)["_time"]
    if len(times) < len(own):
        raise SessrecError(f"The tables no longer hold all test cases of run {run.id}, so their times are unknown.")
    has_times = "time" in run.lineage["raw_events"].settings["columns"]
    if window and not has_times:
        raise SessrecError("The log has no times, so a window cannot have a length. Leave out --window.")
    numbers = (
        (times - times.min()).dt.total_seconds() // seconds_in(window)
        if window
        else (times.rank(method="min") - 1) * WINDOWS // len(times)
    )
    rows = []
    for _, within in times.groupby(numbers):
        cases = own.loc[within.index]
        row = {"first": within.min(), "last": within.max()} if has_times else {}
        row |= {"cases": len(cases), run.headline: cases["gain"].mean()}
        row |= zip(("low", "high"), interval(cases["gain"], cases["session_key"]), strict=True)
        row["hit_rate@5"] = at_cutoffs(cases["rank"])["hit_rate@5"]
        row |= {
            name: other.cases.loc[within.index, "gain"].mean() for name, other in outcomes.items() if name != run.model
        }
        rows.append(row)
    return pd.DataFrame(rows, index=pd.RangeIndex(1, len(rows) + 1, name="window"))
