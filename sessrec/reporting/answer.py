"""The runs beside the baselines, and how they learnt."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sessrec.metrics import interval
from sessrec.reporting.page import Block, bars, plot, short
from sessrec.run import Run
from sessrec.tasks import Outcome

COLUMNS = {
    "reranking": ["accuracy", "ndcg", "hit_rate@5", "weighted_f1", "nll"],
    "next_item": ["hit_rate@20", "ndcg@20", "coverage@20", "hit_rate@20_repeated", "hit_rate@20_new"],
}


def verdict(run: Run, outcomes: Mapping[str, Outcome]) -> str:
    own = outcomes[run.model]
    rival = max((name for name in outcomes if name != run.model), key=lambda name: outcomes[name].metrics[run.headline])
    gain, low, high = own.gain_over(outcomes[rival])
    words = "better than" if low > 0 else "worse than" if high < 0 else "within noise of"
    return (
        f"{run.headline.upper()} is {own.metrics[run.headline]:.3f} on {len(own.cases):,} test cases: {words} the "
        f"best baseline, {rival} ({gain:+.3f}, with a 95% interval from {low:+.3f} to {high:+.3f})."
    )


def scores(runs: Sequence[Run], outcomes: Mapping[str, Mapping[str, Outcome]]) -> list[Block]:
    first, headline = runs[0], runs[0].headline.upper()
    own = outcomes[first.id][first.model]
    compared = {_label(run, runs): outcomes[run.id][run.model] for run in runs}
    compared |= {f"{name} (baseline)": each for name, each in outcomes[first.id].items() if name != first.model}
    rows, margins = [], {}
    for name, outcome in compared.items():
        low, high = interval(outcome.cases["gain"], outcome.cases["session_key"])
        margins[name] = (high - low) / 2
        row: dict[str, Any] = {"model": name, "cases": len(outcome.cases), headline: outcome.metrics[first.headline]}
        row["95% interval"] = f"{low:.3f} to {high:.3f}"
        is_paired = outcome is not own and outcome.cases.index.isin(own.cases.index).any()
        row["against the first"] = "{:+.3f} ({:+.3f} to {:+.3f})".format(*outcome.gain_over(own)) if is_paired else ""
        rows.append(row | {column: outcome.metrics.get(column) for column in COLUMNS[first.task]})
    table = pd.DataFrame(rows, index=[outcome is own for outcome in compared.values()])
    settings = ", ".join(f"{key}={value}" for key, value in first.config.items() if value not in ([], None))
    return [
        Block("Intervals resample whole sessions. A difference is on the cases that both have.", None, [table], True),
        bars(f"{headline}, with 95% intervals", table.set_index("model")[headline], headline, pd.Series(margins)),
        Block("Settings", tables=[pd.DataFrame({f"seed {first.seed}": [settings or "none"]})]),
    ]


def curves(runs: Sequence[Run]) -> list[Block]:
    lines: dict[tuple[str, str], dict[str, list[float]]] = {}
    for run in runs:
        for entry in run.history:
            for unit in {"epoch", "round"} & {*entry}:
                for name in (name for name in entry if name == "loss" or name.startswith("validation_")):
                    lines.setdefault((unit, name), {}).setdefault(_label(run, runs), []).append(entry[name])

    def draw(by_run: Mapping[str, Sequence[float]], axes: Axes) -> None:
        for label, values in by_run.items():
            axes.plot(range(1, len(values) + 1), values, "o-" if len(values) < 40 else "-", label=short(label), ms=3)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))

    return [
        plot(
            f"{name.replace('_', ' ').capitalize()} by {unit}, of {', '.join(by_run)}",
            partial(draw, by_run),
            unit,
            name,
        )
        for (unit, name), by_run in lines.items()
    ]


def _label(run: Run, runs: Sequence[Run]) -> str:
    label = f"{run.name}: {run.label}" if run.name and run.name != run.model else run.label
    is_shared = sum((other.name, other.model) == (run.name, run.model) for other in runs) > 1
    return f"{label} {run.id[-4:]}" if is_shared else label
