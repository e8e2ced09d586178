"""Sessions out of the database, as arrays of codes: a few bytes an event, so they are held in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from models_py import Examples, Prefixes
from models_py.core.sessions import Catalogue, Events
from sessrec.database import Connection, frame, identifier
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage
from sessrec.next_item.store import SqlStore


class Vocabulary(BaseModel):
    """A run's `encoders.json`."""

    items: list[str]  # in order of id, from code 1
    features: tuple[str, ...]
    case_features: tuple[str, ...]

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(size=len(self.items) + 1, features=self.features)


@dataclass(frozen=True)
class Sessions:
    events: Events
    cases: pd.DataFrame  # oldest first
    item_ids: pa.Array  # by code
    about: pa.Table  # the ids and labels of the cases, by `_end`

    def examples(self, cases: pd.DataFrame) -> Examples:
        return Examples(Prefixes(self.events, cases["_end"].to_numpy()), cases["_target"].to_numpy(np.int32))


def choose_cases(db: Connection, table: str, split: str, case_features: Sequence[str]) -> None:
    """Make `_chosen`, the cases for which the SQL `split` is not 'unused', and `_events`, their sessions."""
    db.execute(f"""
        create temp table _chosen as
        with known as (
            select next_item_key, {split} as _split, session_key as _session_key, session_id as _session_id,
            step as _step,
                row_id as _row_id, item_id as _item_id, target_item_id as _target_id, target_action as _action,
                target_at as _target_at, is_repeat as _is_repeat, origin as _origin, item_number as _number
            from int_prefix_splits
            where _split != 'unused'
        )
        select {"".join(f"source.{identifier(name)}, " for name in case_features)} known.*
        from {identifier(table)} as source inner join known using (next_item_key)
    """)
    if db.sql("select 1 from _chosen group by next_item_key having count(*) > 1 limit 1").fetchall():
        raise SessrecError(f"{table} holds a case more than once. Look for a join that matches several rows.")
    db.execute(f"""
        create temp table _events as
        select session_key, item_number, item_id,
            row_number() over (order by history_at_start, session_key, item_number) - 1 as _end
        from int_item_events {_up_to_last_target("true")}
    """)


def learnable_items(db: Connection, condition: str) -> list[str]:
    """The items of the chosen cases that meet the condition, and of their prefixes."""
    items = f"select distinct item_id from _events {_up_to_last_target(condition)}"
    found: list[str] = db.sql(f"{items} order by 1").to_arrow_table()[0].to_pylist()
    return found


def read_sessions(db: Connection, lineage: Lineage, vocabulary: Vocabulary, store_file: Path | None) -> Sessions:
    """The store is copied only if there is a file for it."""
    db.register(
        "_known",
        pa.table({"item_id": pa.array(vocabulary.items, pa.string()), "code": np.arange(1, len(vocabulary.items) + 1)}),
    )
    db.execute("create temp table _earlier as from user_histories semi join _events using (session_key)")
    trending = "union select unnest(item_ids) from trending_items" if store_file else ""
    db.execute(f"""
        create temp table _items as
        select item_id, code::int as code from _known
        union all
        select item_id, ({len(vocabulary.items)} + row_number() over (order by item_id))::int
        from (select item_id from _events union select item_id
        from _earlier {trending}) anti join _known using (item_id)
    """)
    db.execute("""
        create temp table _cases as
        select _chosen.*, _events._end, coalesce(_items.code, 0) as _target
        from _chosen
        inner join _events on _chosen._session_key = _events.session_key and _chosen._number = _events.item_number
        left join _items on _chosen._target_id = _items.item_id
    """)
    events = db.sql("""
        with spans as (
            select session_key, count(*) as length, sum(count(*)) over (order by session_key)::bigint as stop
            from _earlier group by session_key
        )
        select code, _end - item_number + 1 as start, coalesce(stop - length, 0) as first, coalesce(stop, 0) as stop
        from _events inner join _items using (item_id) left join spans using (session_key)
        order by _end
    """).fetchnumpy()
    earlier = db.sql(
        "select code from _earlier inner join _items using (item_id) order by session_key, event_number"
    ).fetchnumpy()
    item_ids = db.sql("select item_id from (from _items union all select null, 0) order by code").to_arrow_table()[0]
    store = SqlStore.copy(db, lineage, vocabulary.features, store_file) if store_file else None
    spans = np.column_stack([events["first"], events["stop"]])
    cases = frame(db, """
        select _end, _target, _split, _session_key, _origin != 'log' as _is_held_out, _target_at,
            _target_id = _item_id as _is_echo
        from _cases order by _origin != 'log', _target_at, _end
    """)  # fmt: skip
    about = "select * exclude (_target_at, _origin, _target) from _cases"
    return Sessions(
        Events(events["code"], events["start"], earlier["code"], spans, len(item_ids), store),
        cases,
        item_ids.combine_chunks(),
        db.sql(about).to_arrow_table(),
    )


def _up_to_last_target(condition: str) -> str:
    """A join that keeps each session's events up to the target of its last chosen case that meets the condition."""
    lasts = f"select _session_key as session_key, max(_number) + 1 as _last from _chosen where {condition} group by 1"
    return f"inner join ({lasts}) using (session_key) where item_number <= _last"
