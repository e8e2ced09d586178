"""Time and memory of the next-item default on a made-up log with a million items. The scores mean nothing.

Usage: python benchmarks/catalogue.py [KEY=VALUE...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measuring import cost, print_table

ITEMS, EVENTS, LENGTH = 1_000_000, 1_400_000, 4


def main(settings: list[str]) -> None:
    random = np.random.default_rng(0)
    items = np.append(random.permutation(ITEMS), random.zipf(1.3, EVENTS - ITEMS) % ITEMS)
    random.shuffle(items[: -EVENTS // 50])  # every item is seen before the test cases
    log = pd.DataFrame(
        {"session_id": np.arange(EVENTS) // LENGTH, "time": 1_700_000_000 + np.arange(EVENTS), "item_id": items}
    )
    with TemporaryDirectory() as name:
        folder = Path(name)
        log.to_parquet(folder / "log.parquet")
        log.tail(1000 * LENGTH).to_parquet(folder / "new.parquet")
        cost(
            "sessrec",
            "init",
            "ws",
            "log.parquet",
            "--set",
            "validation_share=0.005",
            "--set",
            "test_share=0.002",
            cwd=folder,
        )
        commands = {
            "`dbt run`": ["dbt", "run"],
            "`sessrec train`": ["sessrec", "train", *(f"--set={each}" for each in settings)],
            "`sessrec predict`, 1,000 sessions": ["sessrec", "predict", "../new.parquet", "-o", "out.csv"],
        }
        print_table(["", "Cost"], ([label, cost(*command, cwd=folder / "ws")] for label, command in commands.items()))


if __name__ == "__main__":
    main(sys.argv[1:])
