"""Runs side by side."""

from collections.abc import Sequence

import pandas as pd

from sessrec.run import Run, find_run, list_runs
from sessrec.workspace import Location, Workspace


def runs(names: Sequence[str | Run] = (), *, workspace: Location = None) -> pd.DataFrame:
    """A row for each run, oldest first. Named runs also get all their test metrics, and the settings that differ."""
    home = Workspace.find(workspace)
    chosen = [find_run(home, name) for name in names] or list_runs(home)
    rows = {}
    for run in chosen:
        row = {"name": run.name, "model": run.label, "table": run.table, "seed": run.seed, "refit": run.is_refit}
        scores = {f"{split}_{run.headline}": metrics[run.headline] for split, metrics in run.metrics.items()}
        rows[run.id] = row | {"seconds": round(run.seconds), "test_cases": run.cases.get("test", 0)} | scores
        if names:
            differing = [key for key in run.config if any(each.config.get(key) != run.config[key] for each in chosen)]
            rows[run.id] |= {f"test_{name}": value for name, value in run.metrics.get("test", {}).items()}
            rows[run.id] |= {f"set {key}": str(run.config[key]) for key in differing}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("run")
