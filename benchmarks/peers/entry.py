"""What a contestant's script is given, and how it hands in answers. It runs in the contestant's own environment."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import pandas as pd

DATA, *CHOICES = sys.argv[1:]
STEPS = 20  # the latest items that a model sees, as in sessrec's
BUDGET_SECONDS = 360  # after which a peer stops training
_spent_answering = 0.0


def clock() -> float:
    """Processor seconds since the script began, imports and child processes included, less earlier answers."""
    return sum(os.times()[:4]) - _spent_answering


def hand_in(answer: Callable[[], pd.DataFrame], **figures: float) -> None:
    """Each answer is timed as if it had been the only one."""
    global _spent_answering
    before = clock()
    rows = answer()
    file = f"answer-{before:09.2f}.parquet"
    rows.to_parquet(file)
    figures = {"seconds": clock(), "answer_seconds": clock() - before} | figures
    with Path("answers.jsonl").open("a") as answers:
        print(json.dumps({"file": file, **figures}), file=answers)
    _spent_answering += clock() - before


def prefixes(split: str) -> pd.DataFrame:
    """One row per next-item case: `session_id`, `step`, the latest `items` up to that step, and the `target`."""
    events = pd.read_parquet(f"{DATA}/{split}.parquet").sort_values(["session_id", "step"])
    items, depth = events["item_id"].tolist(), events.groupby("session_id").cumcount().clip(upper=STEPS - 1)
    events["items"] = [items[end - back : end + 1] for end, back in enumerate(depth)]
    events["target"] = events.groupby("session_id")["item_id"].shift(-1)
    return events.dropna().astype({"target": int}).reset_index(drop=True)
