"""What the audit must know of each task: its cases, and the tables that hold their features."""

from collections.abc import Sequence
from dataclasses import dataclass

from sessrec.database import Connection
from sessrec.features import Column, feature_columns
from sessrec.lineage import Lineage
from sessrec.tasks import Task


@dataclass(frozen=True)
class Audited:
    table: str
    place: str | None  # the column that tells a case's rows apart
    features: Sequence[Column]


@dataclass(frozen=True)
class Subject:
    """A `moment` is a shown list or a prefix: what is known of it must not depend on the click that follows."""

    key: str
    tables: list[Audited]
    moments: str  # SQL: each labelled moment, with its first click and another item to put in that click's place
    cases: str  # SQL: each moment's first case. A moment keeps its key when its click is changed; a case may not.


PLACES = {"subsession_events": "step_number", "subsession_candidates": "position", "next_item_candidates": "item_id"}
MOMENTS = {
    "reranking": """
        select
            list_key as moment, lists.session_key, lists.event_order, lists.row_id as list_row, lists.as_of,
            lists.has_own_click and lists.event_order = 1 as opens_session,
            clicks.row_id as click_row, clicks.clicked_at, clicks.item_id, others.item_id as other_id
        from stg_lists as lists
        inner join stg_clicks as clicks using (list_key)
        inner join stg_listed_items as others
        on lists.item_keys[clicks.position % lists.list_length + 1] = others.item_key
        qualify row_number() over (partition by list_key order by clicks.event_order) = 1
    """,
    "next_item": """
        select
            next_item_key as moment, session_key, event_order, row_id as list_row, event_time as as_of,
            false as opens_session, target_row_id as click_row, target_at as clicked_at, target_item_id as item_id,
            if(item_id = target_item_id, item_id || ' other', item_id) as other_id
        from int_prefixes
    """,
}
CASES = {
    "reranking": """
        select list_key as moment, arg_min(subsession_key, event_order) as subsession_key,
            any_value(session_id) as session_id, arg_min(step, event_order) as step
        from int_cases group by list_key
    """,
    "next_item": "select next_item_key as moment, next_item_key, session_id, step from int_prefixes",
}


def subject_of(db: Connection, lineage: Lineage, task: Task, own_tables: Sequence[str]) -> Subject:
    cases = task.MARTS[0]
    marts = dict.fromkeys((cases, *own_tables), cases) | {mart: mart for mart in task.MARTS if mart in PLACES}
    tables = [
        Audited(table, PLACES.get(table), feature_columns(db, lineage, table, mart)) for table, mart in marts.items()
    ]
    return Subject(task.KEY, tables, MOMENTS[task.NAME], CASES[task.NAME])
