"""Another system's predictions, as one more baseline."""

import logging
from pathlib import Path

from sessrec.database import Connection, literal, one_row
from sessrec.errors import SessrecError
from sessrec.logs import sources

log = logging.getLogger("sessrec")
NAME = "yours"
# By the column that gives the order: SQL for each item and its score.
ORDERS = {
    "rank": "item_id, -replace(rank, ',', '.')::double as score",
    "score": "item_id, replace(score, ',', '.')::double as score",
    "item_recommendations": """unnest(string_split(item_recommendations, ' ')) as item_id,
        -generate_subscripts(string_split(item_recommendations, ' '), 1) as score""",
}


def add_outside_rankings(db: Connection, model: str, predictions: sources.Log, scratch: Path) -> None:
    """Add rows to `rankings`. Items that the file leaves out follow the others in the order shown."""
    files = sources.describe(db, [predictions], scratch / "baseline", "utf-8")
    sources.load(
        db,
        sources.in_columns_of(db, ["session_id", "step", "item_id", *ORDERS], files, ["session_id", "step"]),
        "outside",
    )
    columns = sources.own_columns(db, "outside")
    order = next((name for name in ORDERS if name in columns), None)
    if order is None or (order != "item_recommendations" and "item_id" not in columns):
        raise SessrecError(
            f"The baseline needs item_id with rank or score, or item_recommendations. Found: {', '.join(columns)}."
        )
    db.execute(f"""
        insert into rankings by name
        with given as (
            select trim(session_id) as session_id, trim(step) as step, trim(item_id) as item_id, max(score) as score
            from (select session_id, step, {ORDERS[order]} from outside)
            group by all
        )
        -- Scores are kept as 32-bit floats, so those of the file are turned into their order first.
        select rankings.* replace ({literal(NAME)} as model, if(
            given.score is null, null, dense_rank() over (partition by subsession_key order by given.score)
        ) as score)
        from rankings
        left join given using (session_id, step, item_id)
        where model = {literal(model)}
    """)
    counts = "count(distinct subsession_key), count(distinct subsession_key) filter (score is not null)"
    cases, covered = one_row(db, f"select {counts} from rankings where model = ?", NAME)
    if not covered:
        raise SessrecError("The baseline ranks none of the test cases. Its session_id and step must be the log's.")
    if covered < cases:
        log.warning(
            "The baseline ranks %s of %s test cases. The rest keep the order shown.", f"{covered:,}", f"{cases:,}"
        )
