"""A few test cases in full: what the user did, what was shown, how it was ranked, and what was chosen."""

from pathlib import Path

import pandas as pd

from sessrec.database import Connection, frame, literal, parquet
from sessrec.reporting.page import Block
from sessrec.run import Run

EACH = 2
ROWS = 8
GROUPS = {"Good": "rank = 1", "Bad": "rank > 1"}


def blocks(db: Connection, run: Run, predictions: Path) -> list[Block]:
    ranked = f"(from {parquet(predictions)} where model = {literal(run.model)})"
    tell = _list if run.task == "reranking" else _next_item
    return [block for label, condition in GROUPS.items() for block in tell(db, ranked, label, condition)]


def _list(db: Connection, ranked: str, label: str, condition: str) -> list[Block]:
    """A good case is one that the order shown had wrong, and a bad one lost places, wherever there are such."""
    cases = db.sql(f"""
        select subsession_key, session_id, step, position, rank, total_steps
        from _outcomes inner join int_cases using (subsession_key)
        where {condition}
        order by if(rank = 1, position > 1, rank > position + 3) desc, total_steps between 3 and {ROWS} desc,
        1 limit {EACH}
    """).fetchall()
    found = []
    for key, session, step, position, rank, steps in cases:
        did = frame(db, f"""
            select step_number as step, action, reference as "on", frequency as times from int_case_steps
            where subsession_key = {key} and step_number > {steps - ROWS} order by 1
        """)  # fmt: skip
        slots = frame(db, f"""
            select rank, item_id as item, position as "shown at", score::double as score, if(is_clicked, 'clicked',
            '') as " "
            from {ranked} where subsession_key = {key} and (rank <= {ROWS} or is_clicked) order by rank
        """)  # fmt: skip
        caption = (
            f"{label}: session {session}, step {step}. The clicked item was shown at {position} and ranked {rank}."
        )
        found.append(_block(caption, did, slots))
    return found


def _next_item(db: Connection, ranked: str, label: str, condition: str) -> list[Block]:
    cases = db.sql(f"""
        select next_item_key, prefixes.session_key, session_id, item_number, target_item_id, rank
        from _outcomes inner join int_prefixes as prefixes using (next_item_key)
        where {condition} order by prefixes.is_repeat, rank desc, item_number between 3 and {ROWS} desc, 1 limit {EACH}
    """).fetchall()
    found = []
    for key, session_key, session, length, target, rank in cases:
        did = frame(db, f"""
            select step, action, item_id as item from int_item_events
            where session_key = {session_key} and item_number between {length - ROWS + 1} and {length}
            order by item_number
        """)  # fmt: skip
        items = frame(db, f"""
            select rank, item_id as item, score::double as score, if(item_id = target_item_id, 'came next', '') as " "
            from {ranked} where next_item_key = {key} and (rank <= {ROWS} or item_id = target_item_id) order by rank
        """)  # fmt: skip
        place = f"ranked {rank:.0f}" if rank <= 20 else "not in the top 20"
        found.append(_block(f"{label}: session {session}. The next item, {target}, was {place}.", did, items))
    return found


def _block(caption: str, did: pd.DataFrame, ranking: pd.DataFrame) -> Block:
    return Block(caption, tables=[did, ranking.set_axis((ranking[" "] != "").tolist())], is_wide=True)
