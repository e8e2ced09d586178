"""The log's profile, and the figures of Pereira's (2021) section 4.2."""

from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from sessrec.database import Connection, column_types, frame, identifier
from sessrec.reporting.page import Block, plot, short
from sessrec.run import Run
from sessrec.tasks import task_named

MOST = 50  # a histogram's larger values are counted with this one
# By exploration view: the caption, the column along the axis, and the count.
HISTOGRAMS = {
    "explore_session_sizes": ("Session sizes", "steps", "sessions"),
    "explore_sessions_per_user": ("Sessions per user", "sessions", "users"),
    "explore_click_positions": ("Clicks by position", "clicked_position", "clicks"),
    "explore_list_lengths": ("List lengths", "list_length", "lists"),
    "explore_price_ranks": ("Clicks by price rank, the cheapest first", "price_rank", "clicks"),
}
TABLES = {
    "log_profile": ("Profile", "select measure, value from log_profile order by place, measure"),
    "explore_actions": (
        "Actions, before and after grouping",
        "select * exclude (figure) from explore_actions limit 20",
    ),
    "explore_filters": ("The commonest filters", "select * exclude (figure) from explore_filters limit 10"),
    "explore_returning_interest": ("Clicks on items that the session had touched", "from explore_returning_interest"),
}


def blocks(db: Connection, run: Run) -> list[Block]:
    """A view that the user has taken out of the workspace is passed over."""
    views = {name for (name,) in db.sql("select table_name from information_schema.tables").fetchall()}
    settings = run.lineage["raw_events"].settings
    tables = [(caption, frame(db, query)) for view, (caption, query) in TABLES.items() if view in views]
    found = [Block(caption, tables=[table]) for caption, table in tables if len(table)]
    for view, (caption, x, count) in HISTOGRAMS.items():
        query = f"select least({x}, {MOST}) as x, '' as part, sum({count}) as y from {view} group by all"
        found += _stacked(db, caption, query, x.replace("_", " "), count) if view in views else []
    if "explore_actions_by_step" in views and len(settings["actions"]) > 1:
        query = "select event_order as x, action as part, share_of_step as y from explore_actions_by_step"
        found += _stacked(db, "Actions by their place in the session", query, "event", "share")
    if "time" in settings["columns"]:
        query = f"""
            select as_of::date - min(as_of::date) over () + 1 as x, split as part, count(*) as y
            from {task_named(run.task).MARTS[0]} group by as_of::date, split
        """
        found += _stacked(db, "Cases by day and split", query, "day of the log", "cases")
    return found + (_of_lists(db, [*settings["context"]]) if run.task == "reranking" else [])


def _of_lists(db: Connection, context: list[str]) -> list[Block]:
    clicks, types = "from int_cases where clicked_position is not null", column_types(db, "int_cases")
    query = f"select least(total_steps, 25) as x, '' as part, avg(clicked_position) as y {clicks} group by all"
    found = _stacked(db, "The position clicked, by the steps before it", query, "steps", "mean position")
    for name in (name for name in context if types.get(name) == "VARCHAR"):
        table = frame(db, f"""
            select cases.{identifier(name)}, count(*) as clicks, avg(clicked_position) as "mean position",
                avg(prices[clicked_position]) as "mean price clicked", avg(list_avg(prices)) as "mean price shown"
            from ({clicks}) as cases inner join (select list_key, prices from stg_lists) using (list_key)
            group by 1 order by 2 desc, 1 limit 10
        """)  # fmt: skip
        found.append(Block(f"Clicks by {name}", tables=[table.dropna(axis=1, how="all")]))
    return found


def _stacked(db: Connection, caption: str, query: str, x: str, y: str) -> list[Block]:
    def draw(heights: pd.DataFrame, axes: Axes) -> None:
        for part, tops in heights.cumsum(axis=1).items():
            axes.bar(heights.index, heights[part], bottom=tops - heights[part], label=short(part))

    heights = frame(db, query).pivot_table("y", "x", "part", fill_value=0)
    largest = heights[heights.sum().nlargest(10).index]
    return [plot(caption, partial(draw, largest), x, y)] if len(heights) > 1 else []
