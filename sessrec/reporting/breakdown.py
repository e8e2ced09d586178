"""Which cases a run gets right."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sessrec.database import Connection, frame, identifier
from sessrec.features import feature_columns
from sessrec.reporting.page import Block, bars, plot
from sessrec.run import Run
from sessrec.tasks import task_named

PLACES = 25  # later positions, ranks and lengths are counted with this one
VALUES = 12  # the commonest, of a categorical column


def ranks(cases: pd.DataFrame) -> list[Block]:
    found = cases.loc[np.isfinite(cases["rank"]), "rank"].clip(upper=PLACES)
    shares = found.value_counts().sort_index() / len(cases)
    misses = f"; {1 - len(found) / len(cases):.0%} are not in the top 20" if len(found) < len(cases) else ""
    blocks = [plot(f"The target's rank{misses}", lambda axes: axes.bar(shares.index, shares), "rank", "share of cases")]
    return [*blocks, *_by_position(cases)] if "position" in cases else blocks


def slices(db: Connection, run: Run) -> list[Block]:
    """Of `_outcomes`, by length and by every categorical column."""
    task, name = task_named(run.task), run.headline.upper()
    columns = feature_columns(db, run.lineage, run.table, task.MARTS[0])
    categories = {each.name: run.table for each in columns if each.kind == "category"}
    if run.task == "next_item":
        categories |= dict.fromkeys(["target_action", "is_repeat"], "next_items")

    def by(value: str, table: str, order: str) -> pd.DataFrame:
        return frame(db, f"""
            select {value} as value, count(*) as cases, avg(gain) as mrr,
                coalesce(1.96 * stddev(gain) / sqrt(count(*)), 0) as margin
            from _outcomes inner join {identifier(table)} as source using ({task.KEY})
            group by 1 order by {order}
        """)  # fmt: skip

    length = "total_steps" if run.task == "reranking" else "prefix_length"
    lengths = by(f"least(source.{length}, {PLACES})", task.MARTS[0], "1")

    def draw(axes: Axes) -> None:
        axes.plot(lengths["value"], lengths["mrr"], "o-", ms=3)
        axes.fill_between(
            lengths["value"], lengths["mrr"] - lengths["margin"], lengths["mrr"] + lengths["margin"], alpha=0.2
        )
        axes.set_ylim(0, 1)

    blocks = [plot(f"{name} by the length of the session so far", draw, f"steps, up to {PLACES} or more", name)]
    for column, table in categories.items():
        groups = by(f"coalesce(source.{identifier(column)}::varchar, '(none)')", table, f"2 desc, 1 limit {VALUES}")
        if len(groups) > 1:
            labels = groups["value"].str[:30] + groups["cases"].map(" ({:,})".format)
            blocks.append(bars(f"{name} by {column}", groups["mrr"].set_axis(labels), name, groups["margin"]))
    return blocks


def _by_position(cases: pd.DataFrame) -> list[Block]:
    clicked, chosen = (cases[name].clip(upper=PLACES).to_numpy(int) for name in ("position", "top_position"))
    size = max(clicked.max(), chosen.max())
    counts = np.bincount((clicked - 1) * size + chosen - 1, minlength=size**2).reshape(size, size)
    support, guesses, hits = counts.sum(axis=1), counts.sum(axis=0), counts.diagonal()
    table = pd.DataFrame(
        {
            "position": np.arange(1, size + 1),
            "clicks": support,
            "MRR": np.bincount(clicked - 1, cases["gain"], size) / np.maximum(support, 1),
            "precision": hits / np.maximum(guesses, 1),
            "recall": hits / np.maximum(support, 1),
            "F1": 2 * hits / np.maximum(support + guesses, 1),
        }
    )

    def draw(axes: Axes) -> None:
        shares, end = counts / np.maximum(support, 1)[:, None], size + 0.5
        axes.figure.colorbar(
            axes.imshow(shares, cmap="Blues", aspect="auto", extent=(0.5, end, end, 0.5)), label="share of the row"
        )

    halves = [half for half in (table[:13], table[13:]) if len(half)]
    return [
        plot("Confusion matrix", draw, "position ranked first", "position clicked"),
        Block(f"By the position clicked, where {PLACES} stands for all later ones too", None, halves, True),
    ]
