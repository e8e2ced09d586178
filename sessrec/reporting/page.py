"""What a report is made of, and its HTML."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import jinja2
import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sessrec.run import Run

STYLE = {
    "text.parse_math": False,  # a log's text may hold a $
    "svg.fonttype": "none",
    "font.size": 9,
    "font.family": "sans-serif",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
}


@dataclass(frozen=True)
class Block:
    """A caption over an image, tables, or both. A table's row is highlighted if its index is True."""

    caption: str
    image: str | None = None
    tables: Sequence[pd.DataFrame] = ()
    is_wide: bool = False


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


def plot(caption: str, draw: Callable[[Axes], object], x: str = "", y: str = "", height: float = 3) -> Block:
    """An SVG inside an <img>, where nothing in it can run."""
    with mpl.rc_context(STYLE), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = Figure((5.2, height), layout="constrained")
        axes = figure.subplots()
        draw(axes)
        axes.set(xlabel=x, ylabel=y)
        if (labels := len(axes.get_legend_handles_labels()[1])) > 1:
            axes.legend(**{"loc": "upper left", "bbox_to_anchor": (1, 1)} if labels > 3 else {})
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return Block(caption, f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}")


def bars(caption: str, values: "pd.Series[float]", x: str, margins: "pd.Series[float] | None" = None) -> Block:
    """One for each label of the index, from the top down."""

    def draw(axes: Axes) -> None:
        axes.barh(range(len(values)), values, xerr=margins, tick_label=[short(label) for label in values.index])
        axes.invert_yaxis()

    return plot(caption, draw, x, height=max(1.6, 0.8 + 0.22 * len(values)))


def short(label: object) -> str:
    """XML has no place for control characters."""
    text = "".join(letter if letter.isprintable() else "?" for letter in str(label))
    return text if len(text) <= 40 else text[:39] + "…"


def render(run: Run, verdict: str, sections: Sequence[Section]) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["cell"] = _cell
    template = environment.from_string(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    return template.render(run=run, verdict=verdict, sections=[section for section in sections if section.blocks])


def _cell(value: object) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 10 else f"{value:,.2f}".removesuffix(".00")
    return f"{value:,}" if type(value) is int else str(value)
