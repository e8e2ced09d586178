"""Each slot's item totals before its list, from a log in trivago's columns, as one would write it. Usage: LOG"""

import polars as pl
from entry import DATA, hand_in

column, is_click = pl.col, pl.col("action_type") == "clickout item"
events = (
    pl.scan_csv(DATA, schema_overrides={"reference": pl.String, "prices": pl.String, "impressions": pl.String})
    .with_columns(shown=column("impressions").str.split("|"))
    .filter(~column("reference").is_in(["unknown", "undefined", "interaction sort button"]))
    .filter(~is_click | column("shown").list.contains(column("reference")))
    .select("session_id", "step", "timestamp", "action_type", "reference", "shown")
    .sort("timestamp", "step")
    .with_columns(as_of=column("timestamp").shift().over("session_id").fill_null(column("timestamp")))
)
slots = (
    events.filter(is_click)
    .select(
        "session_id",
        "step",
        "timestamp",
        "as_of",
        item_id="shown",
        position=pl.int_ranges(1, column("shown").list.len() + 1),
    )
    .explode("item_id", "position")
    .with_columns(column("item_id").cast(pl.Int64))
)
views = slots.select("item_id", "timestamp", views=pl.int_range(1, pl.len() + 1).over("item_id"))
touches = (
    events.filter(column("action_type").str.contains("item"))
    .with_columns(item_id=column("reference").cast(pl.Int64, strict=False))
    .select(
        "item_id",
        "timestamp",
        clicks=is_click.cum_sum().over("item_id"),
        interactions=(~is_click).cum_sum().over("item_id"),
    )
)
joined = slots.drop("timestamp").sort("as_of")
for history in (views, touches):
    joined = joined.join_asof(
        history, left_on="as_of", right_on="timestamp", by="item_id", allow_exact_matches=False, check_sortedness=False
    ).drop("timestamp")
joined.fill_null(0).sink_parquet("counters.parquet")
hand_in(lambda: pl.scan_parquet("counters.parquet").select("views", "clicks").sum().collect().to_pandas())
