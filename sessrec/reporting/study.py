"""The study that chose a run's settings, as section 5.1 of Pereira (2021) shows its own."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sessrec.reporting.page import Block, bars, plot, short
from sessrec.run import Run
from sessrec.tuning.study import as_frame, ranking, read_trials

SCORE = "validation MRR"


def blocks(run: Run) -> list[Block]:
    trials = read_trials(run.home.studies / run.study) if run.study else []
    every = as_frame(trials)
    scored = every.dropna(subset="score")
    if scored.empty:
        return []
    searched = scored[scored["phase"] != "top"]
    phases = every.groupby("phase", sort=False).agg(
        trials=("state", "size"), complete=("score", "count"), mean=("score", "mean"), best=("score", "max")
    )

    def by_trial(axes: Axes) -> None:
        for phase, group in scored.groupby("phase", sort=False):
            axes.scatter(group["number"], group["score"], s=12, label=str(phase))
        axes.step(scored["number"], scored["score"].cummax(), where="post", color="gray", label="best so far")

    def by_phase(axes: Axes) -> None:
        for phase, group in searched.groupby("phase", sort=False):
            axes.plot(np.arange(len(group)) + 1, group["score"].cummax(), "o-", ms=3, label=str(phase))

    best = ranking(trials)[:10]
    labels = [f"{place} ({len(scores)} seed{'s' * (len(scores) > 1)})" for place, (_, scores) in enumerate(best, 1)]
    top = pd.DataFrame([settings for settings, _ in best], index=labels, dtype=object)

    def spread(axes: Axes) -> None:
        for place, (_, scores) in enumerate(best):
            axes.scatter(scores, [place] * len(scores), s=12, color="C0")
            axes.scatter([np.mean(scores)], [place], marker="|", s=150, color="black")
        axes.set_yticks(range(len(best)), labels)
        axes.invert_yaxis()

    values = pd.DataFrame(list(searched["settings"]), index=searched.index)
    return [
        plot("Score by trial and phase", by_trial, "trial", SCORE),
        plot("Random against guided search: the best so far within each phase", by_phase, "completed trials", SCORE),
        plot("The top ten: each seed, and the mean", spread, SCORE),
        Block("Trials by phase. The others were stopped early or failed.", tables=[phases.reset_index()]),
        Block("The top ten's settings", None, [top.T.map(str, na_action="ignore").reset_index(names="setting")], True),
        *(
            _effect(str(name), values[name].dropna(), searched["score"])
            for name in values
            if values[name].nunique() > 1
        ),
    ]


def _effect(name: str, values: "pd.Series[float]", scores: "pd.Series[float]") -> Block:
    caption, scores = f"The effect of {name}", scores[values.index]
    if not pd.api.types.is_numeric_dtype(values) or pd.api.types.is_bool_dtype(values):
        groups = scores.groupby(values.map(short))
        return bars(caption, groups.mean(), f"mean {SCORE}", 1.96 * groups.sem().fillna(0))

    def draw(axes: Axes) -> None:
        axes.scatter(values, scores, s=12)
        if 0 < 20 * values.min() < values.max():
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")

    return plot(caption, draw, name, SCORE, 2.2)
