"""Metrics from one row per case: `rank`, `position` and `probability` of the click, and of the top item."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sessrec.database import Connection, frame
from sessrec.metrics import at_cutoffs
from sessrec.reranking.scoring import BEST_FIRST


def case_outcomes(db: Connection, rankings: str) -> pd.DataFrame:
    """From slots to cases. A list's other clicks are taken out first, so that they count against no one."""
    query = f"""
        with ranked as (
            select
                * replace (row_number() over (one_case order by {BEST_FIRST}) as rank),
                coalesce(score / nullif(sum(score) over one_case, 0), 0) as probability
            from {rankings}
            where not is_other_click
            window one_case as (partition by model, subsession_key)
        )
        select
            model,
            subsession_key,
            any_value(session_key) as session_key,
            any_value(rank) filter (is_clicked) as rank,
            any_value(position) filter (is_clicked) as position,
            any_value(probability) filter (is_clicked) as probability,
            arg_min(position, rank) as top_position,
            arg_min(probability, rank) as top_probability
        from ranked
        group by all
        order by model, subsession_key
    """
    return frame(db, query)


def summarise(cases: pd.DataFrame, has_probabilities: bool) -> dict[str, float]:
    rank = cases["rank"].to_numpy(float)
    metrics = {"mrr": (1 / rank).mean(), "ndcg": (1 / np.log2(rank + 1)).mean(), "accuracy": (rank == 1).mean()}
    metrics |= at_cutoffs(rank)
    metrics |= _by_position(cases["position"], cases["top_position"])
    if has_probabilities:
        metrics["nll"] = -np.log(np.maximum(cases["probability"].to_numpy(float), 1e-15)).mean()
        metrics["calibration_error"] = _calibration_error(cases["top_probability"], rank == 1)
    return {name: float(value) for name, value in metrics.items()}


def _by_position(clicked: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """Positions as classes, over those that are clicked or predicted. An undefined ratio is 0."""
    clicked, predicted = np.asarray(clicked, int), np.asarray(predicted, int)
    size = max(clicked.max(), predicted.max()) + 1
    support, guesses, hits = (
        np.bincount(each, minlength=size) for each in (clicked, predicted, clicked[clicked == predicted])
    )
    scores = {
        "precision": hits / np.maximum(guesses, 1),
        "recall": hits / np.maximum(support, 1),
        "f1": 2 * hits / np.maximum(support + guesses, 1),
    }
    weights = {"macro": np.sign(support + guesses), "weighted": support}
    return {f"{mean}_{name}": np.average(scores[name], weights=weights[mean]) for mean in weights for name in scores}


def _calibration_error(confidence: ArrayLike, is_right: ArrayLike) -> float:
    """How far the top item's probability is from how often it is clicked, averaged over ten equal bins."""
    confidence = np.asarray(confidence, float)
    bins = np.clip(confidence * 10, 0, 9).astype(int)
    return float(np.abs(np.bincount(bins, confidence - np.asarray(is_right))).sum() / len(confidence))
