"""Scores to ranks: the one place where ties are broken."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from models_py import Reranker
from models_py.core.data import Floats, Mask
from sessrec.database import connect, literal, parquet
from sessrec.errors import SessrecError
from sessrec.reranking.batching import SnapshotCases

BATCH_CASES = 512
REASONS = 3
# A tie goes to the slot that was shown first, whatever was clicked.
BEST_FIRST = "score desc nulls last, position"
SCORES = pa.schema({"model": pa.string(), "_case": pa.int64(), "_place": pa.int64(), "score": pa.float32()})


def write_rankings(
    models: Mapping[str, Reranker[Any]], cases: SnapshotCases, target: Path, explain: bool = False
) -> None:
    """A Parquet file with one row per model, case and slot."""
    snapshot = cases.snapshot
    scores = snapshot.folder / "scores.parquet"
    schema = SCORES.append(pa.field("reasons", pa.string())) if explain else SCORES
    with pq.ParquetWriter(scores, schema) as writer:
        first = cases.cases.start
        for batch, _ in cases.batches(BATCH_CASES):
            shown = batch.candidates.mask
            case, slot = np.nonzero(shown)
            for name, model in models.items():
                values = checked(name, np.asarray(model.score(batch), np.float32), shown)
                columns = [pa.repeat(name, len(case)), case + first, slot + 1, values]
                writer.write_table(
                    pa.table(columns + ([_reasons(model.explain(batch), shown)] if explain else []), schema=schema)
                )
            first += len(shown)
    with connect(gigabytes=2) as db:
        db.execute(f"""
            copy (
                with scored as (
                    select
                        scores.model, _key as subsession_key, _session_key as session_key, _row_id as row_id,
                        _user_id as user_id, _session_id as session_id, _step as step,
                        _item_id as item_id, _place as position, scores.score, {"scores.reasons," if explain else ""}
                        _is_clicked as is_clicked, _is_other_click as is_other_click
                    from {parquet(scores)} as scores
                    inner join {snapshot.table("candidates")} using (_case, _place)
                    inner join {snapshot.table("cases")} using (_case)
                )
                select *, row_number() over (partition by model, subsession_key order by {BEST_FIRST}) as rank
                from scored
            ) to {literal(target)}
        """)


def _reasons(effects: Mapping[str, Floats], shown: Mask) -> pa.Array:
    """Such as `price_rank +0.81; position -0.30`. What lifts a whole list alike moves nothing, and is taken out."""
    if not effects:
        raise SessrecError("This model reads no features, so there are none to explain it with.")
    stacked = np.stack(list(effects.values()), axis=2) * shown[..., None]
    moved = (stacked - stacked.sum(axis=1, keepdims=True) / shown.sum(axis=1)[:, None, None])[shown]
    largest = np.argsort(-np.abs(moved), axis=1, kind="stable")[:, :REASONS]
    names, sizes = np.array(list(effects))[largest], np.char.mod("%+.2f", np.take_along_axis(moved, largest, axis=1))
    return pc.binary_join_element_wise(*(pa.array(each) for each in (names + " " + sizes).T), "; ")


def checked(name: str, scores: Floats, shown: Mask) -> Floats:
    if scores.shape != shown.shape:
        raise SessrecError(f"{name} gave scores of shape {scores.shape} for candidates of shape {shown.shape}.")
    if np.isnan(scores[shown]).any():
        raise SessrecError(f"{name} gave scores that are not numbers. If it diverged, lower its learning rate.")
    return np.asarray(scores[shown])
