"""What a model attends to, and which features move it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from models_py import Batch
from models_py.core.data import UNSEEN
from sessrec.database import Connection
from sessrec.next_item.reading import Vocabulary
from sessrec.reporting.page import Block, bars, plot
from sessrec.reranking.members import table_features
from sessrec.reranking.snapshot import Snapshot
from sessrec.reranking.task import load_with_cases
from sessrec.run import Run

FEATURES = 20
EXPLAINED_CASES = 250


def prepare(db: Connection, run: Run, cases: int, scratch: Path) -> Callable[[], list[Block]]:
    """Copies out a sample of `_outcomes`, and returns the model's part of the work."""
    if run.task == "next_item":
        return lambda: _importance(run.load_model(run.encoders(Vocabulary).catalogue).importance(), "gain in the trees")
    sample = f"select subsession_key from _outcomes order by 1 limit {cases}"
    snapshot = Snapshot(scratch, run.sees_future)
    snapshot.write(
        db, run.lineage, run.table, table_features([run]), f"if(subsession_key in ({sample}), 'test', 'unused')"
    )
    return lambda: _of_reranker(run, snapshot) if snapshot.splits else []


def _of_reranker(run: Run, snapshot: Snapshot) -> list[Block]:
    model, cases = load_with_cases(run, snapshot)
    batches = [batch for batch, _ in cases.batches(EXPLAINED_CASES)]
    shown, moved = batches[0].candidates.mask, {}
    for name, effects in model.explain(batches[0]).items():
        effects = np.where(shown & np.isfinite(effects), effects, 0)
        centred = effects - effects.sum(axis=1, keepdims=True) / shown.sum(axis=1, keepdims=True)
        moved[name] = float(np.abs(centred[shown]).mean())
    blocks = _importance(moved, "mean change to an item's score against its list")
    weights = [model.attention(batch) for batch in batches]
    if weights[0] is None or not any(batch.events.mask.any() for batch in batches):
        return blocks
    has_actions = "action" in model.schema.names("events", "category")
    actions = np.array(["(other)"] * (UNSEEN + 1) + cases.encoders.vocabularies["action"]) if has_actions else None
    steps = pd.concat(_steps(batch, each, actions) for batch, each in zip(batches, weights, strict=True))
    matrix = steps.pivot_table("weight", "length", "step").reindex(range(1, steps["length"].max() + 1))

    def draw(axes: Any) -> None:
        end = len(matrix) + 0.5
        axes.figure.colorbar(
            axes.imshow(matrix, cmap="Blues", aspect="auto", extent=(0.5, end, end, 0.5)), label="mean weight"
        )

    blocks.append(plot("Attention by step", draw, "step, oldest first", "steps in the case"))
    if has_actions:
        by_action = steps.groupby("action")["weight"].mean().sort_values(ascending=False)
        blocks.append(bars("Attention by action", by_action.head(FEATURES), "mean weight of a step"))
    return blocks


def _steps(batch: Batch, weights: Any, actions: Any) -> pd.DataFrame:
    mask = batch.events.mask
    case, step = np.nonzero(mask)
    steps = pd.DataFrame({"length": mask.sum(axis=1)[case], "step": step + 1, "weight": weights[mask]})
    return steps if actions is None else steps.assign(action=actions[batch.events.category("action")[mask]])


def _importance(values: dict[str, float], unit: str) -> list[Block]:
    largest = pd.Series(values, dtype=float).nlargest(FEATURES)
    return [bars("Feature importance", largest[largest > 0], unit)] if (largest > 0).any() else []
