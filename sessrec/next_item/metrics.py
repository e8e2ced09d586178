"""Metrics from the top 20 of each case. A target outside them is a miss."""

from pathlib import Path

from sessrec.database import connect, frame, parquet
from sessrec.metrics import at_cutoffs
from sessrec.tasks import Outcome


def measure(predictions: Path, catalogue_size: int, skip_echoes: bool) -> dict[str, Outcome]:
    """With `skip_echoes`, a target that is the prefix's own last item counts only in the `_with_echoes` figures."""
    with connect() as db:
        cases = frame(db, f"""
            select model, next_item_key, session_key, target_action, is_repeat, is_echo,
                coalesce(min(rank) filter (item_id = target_item_id), 'infinity'::double) as rank
            from {parquet(predictions)}
            group by all
            order by model, next_item_key
        """)  # fmt: skip
        distinct = dict(
            db.sql(f"select model, count(distinct item_id) from {parquet(predictions)} group by 1").fetchall()
        )
    outcomes = {}
    for name, every in cases.assign(gain=1 / cases["rank"]).set_index("next_item_key").groupby("model"):
        counted = every[~every["is_echo"]] if skip_echoes and not every["is_echo"].all() else every
        parts = {"repeated": counted[counted["is_repeat"]], "new": counted[~counted["is_repeat"]]}
        if skip_echoes:
            parts |= {f"action_{action}": part for action, part in counted.groupby("target_action")} | {
                "with_echoes": every
            }
        metrics = at_cutoffs(counted["rank"]) | {"coverage@20": min(1, distinct[name] / catalogue_size)}
        metrics["repeated_share"] = float(counted["is_repeat"].mean())
        for label, part in parts.items():
            if len(part):
                metrics |= {
                    f"{metric}_{label}": at_cutoffs(part["rank"])[metric] for metric in ("hit_rate@20", "mrr@20")
                }
        outcomes[str(name)] = Outcome(metrics, counted)
    return outcomes
