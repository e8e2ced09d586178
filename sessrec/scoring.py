"""Scores to ranks: the one place where ties are broken."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from models_py import Reranker
from sessrec.batching import SnapshotCases
from sessrec.database import connect, parquet, literal
from sessrec.errors import SessrecError

BATCH_CASES = 512
# A tie goes to the slot that was shown first, whatever was clicked.
BEST_FIRST = "score desc nulls last, position"
SCORES = pa.schema({"model": pa.string(), "_case": pa.int64(), "_place": pa.int64(), "score": pa.float32()})


def write_rankings(models: Mapping[str, Reranker[Any]], cases: SnapshotCases, target: Path) -> None:
    """A Parquet file with one row per model, case and slot."""
    snapshot = cases.snapshot
    scores = snapshot.folder / "scores.parquet"
    with pq.ParquetWriter(scores, SCORES) as writer:
        first = cases.cases.start
        for batch, _ in cases.batches(BATCH_CASES):
            shown = batch.candidates.mask
            case, slot = np.nonzero(shown)
            for name, model in models.items():
                values = _checked(name, np.asarray(model.score(batch), np.float32), shown)
                writer.write_table(pa.table([pa.repeat(name, len(case)), case + first, slot + 1, values], schema=SCORES))
            first += len(shown)
    with connect(memory_limit="2GB") as db:
        db.execute(f"""
            copy (
                with scored as (
                    select
                        scores.model, _key as subsession_key, _session_key as session_key, _row_id as row_id,
                        _user_id as user_id, _session_id as session_id, _step as step,
                        _item_id as item_id, _place as position, scores.score,
                        _is_clicked as is_clicked, _is_other_click as is_other_click
                    from {parquet(scores)} as scores
                    inner join {snapshot.table("candidates")} using (_case, _place)
                    inner join {snapshot.table("cases")} using (_case)
                )
                select *, row_number() over (partition by model, subsession_key order by {BEST_FIRST}) as rank
                from scored
            ) to {literal(target)}
        """)


def _checked(name: str, scores: np.ndarray[Any, Any], shown: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    if scores.shape != shown.shape:
        raise SessrecError(f"{name} gave scores of shape {scores.shape} for candidates of shape {shown.shape}.")
    if np.isnan(scores[shown]).any():
        raise SessrecError(f"{name} gave scores that are not numbers. If it diverged, lower its learning rate.")
    return np.asarray(scores[shown])
