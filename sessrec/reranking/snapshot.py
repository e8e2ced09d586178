"""Cases copied out of the database in case order, so that it is free again while a model works."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from models_py import Feature
from models_py.core.data import Part
from models_py.core.reranker import HINDSIGHT
from sessrec.database import Connection, column_types, identifier, literal, one_row, parquet
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage, ancestors
from sessrec.reranking.features import TABLES

log = logging.getLogger("sessrec")
SQL_TYPES = {"number": "float", "category": "varchar", "bag": "varchar[]"}
SLICE_SLOTS = 3_000_000
PARQUET = "(row_group_size 32768, compression lz4_raw)"
OWN_COLUMNS: dict[Part, str] = {
    "events": "source.step_number as _place",
    "candidates": """source.position as _place, source.item_id as _item_id,
        coalesce(source.is_clicked, false) as _is_clicked, coalesce(source.is_other_click, false) as _is_other_click""",
}
ITEM_KEY = "coalesce(source.item_key, 0)::ubigint as _item_key"
# It is not in dbt, so that no feature can be made of it.
ALL_CLICKS = f"""(
    select coalesce(max(clicks), 0)::float from item_touch_history as ever where ever.item_key = source.item_key
) as {HINDSIGHT},"""


@dataclass
class Snapshot:
    """Parquet files for each table. `_case` numbers the cases, and each split is one range of them."""

    folder: Path
    with_hindsight: bool = False
    splits: dict[str, range] = field(default_factory=dict)

    def files(self, part: Part) -> list[Path]:
        return sorted(self.folder.glob(f"{part}-*.parquet"))

    def table(self, part: Part) -> str:
        return parquet(*self.files(part))

    def write(
        self,
        db: Connection,
        lineage: Lineage,
        table: str,
        features: Sequence[Feature],
        split: str = "split",
        most_slots: int | None = None,
    ) -> None:
        """Copy the cases of `table`. `split` is SQL on `subsessions`; cases for which it is 'unused' are left out.

        With `most_slots`, train is a sample of sessions with about that many slots at most, and validation a quarter.
        """
        # Keys are hashes, so their order is a shuffle that every run on the same data repeats.
        db.execute(f"""
            create or replace temp table _cases as
            with chosen as (
                select
                    subsession_key as _key, {split} as _split, session_key as _session_key, session_id as _session_id,
                    user_id as _user_id, step as _step, row_id as _row_id, list_length as _slots
                from subsessions
                where _split != 'unused' and _key in (select subsession_key from {identifier(table)})
                qualify _split = 'test' or sum(_slots) over (partition by _split order by _session_key) - _slots
                    < {most_slots or "'infinity'::double"} / if(_split = 'train', 1, 4)
            )
            select *, row_number() over in_order - 1 as _case, sum(_slots) over in_order // {SLICE_SLOTS} as _slice
            from chosen
            window in_order as (order by _split = 'test', _split, _session_key, _key)
        """)
        ranges = db.sql("select _split, min(_case), max(_case) from _cases group by all order by 2").fetchall()
        self.splits = {name: range(first, last + 1) for name, first, last in ranges}
        joined = f"{identifier(table)} as source inner join _cases on source.subsession_key = _cases._key"
        rows = self._copy(db, "cases", 0, f"select {columns(features, 'cases')} _cases.* from {joined} order by _case")
        if rows != sum(map(len, self.splits.values())):
            raise SessrecError(f"{table} holds a case more than once. Look for a join that matches several rows.")

        slices = db.sql("select _slice, sum(_slots) from _cases group by all order by all").fetchall()
        for number, slots in slices:
            if len(slices) > 1:
                log.info("Computing features, part %d of %d.", number + 1, len(slices))
            cases = f"(from _cases where _slice = {number})"
            for part, own in OWN_COLUMNS.items():
                hindsight = ALL_CLICKS if self.with_hindsight and part == "candidates" else ""
                query = f"""
                    {_within(db, lineage, TABLES[part], cases)}
                    select {columns(features, part)} {hindsight} chosen._case, {ITEM_KEY}, {own}
                    from {TABLES[part]} as source
                    inner join {cases} as chosen on source.subsession_key = chosen._key
                    order by chosen._case, _place
                """
                rows = self._copy(db, part, number, query)
            if rows != slots:
                raise SessrecError(
                    f"subsession_candidates has {rows} rows for {slots} slots. "
                    "Look for a join that matches several rows, or an inner join that should be a left join."
                )

    def _copy(self, db: Connection, part: Part, number: int, query: str) -> int:
        file = self.folder / f"{part}-{number:06}.parquet"
        return int(one_row(db, f"copy ({query}) to {literal(file)} {PARQUET}")[0])


def columns(features: Sequence[Feature], part: Part) -> str:
    return "".join(
        f"source.{identifier(feature.name)}::{SQL_TYPES[feature.kind]} as {identifier(feature.name)}, "
        for feature in features
        if feature.part == part
    )


def _within(db: Connection, lineage: Lineage, mart: str, cases: str) -> str:
    """A `with` clause under which the mart's views read only the sessions of `cases`.

    A session model reads one session at a time, so its rows stay the same, and memory stays flat.
    """
    sessions = f"select _session_key from {cases}"
    filters = {"session_key": sessions, "list_key": f"select list_key from stg_lists where session_key in ({sessions})"}
    clauses = []
    for name, model in ancestors(lineage, [mart]).items():
        if model.is_history or model.is_raw:
            continue
        if model.is_view:
            clauses.append(f"{identifier(name)} as not materialized (\n{model.code}\n)")
        elif key := next((key for key in filters if key in column_types(db, identifier(name))), None):
            clauses.append(
                f"{identifier(name)} as not materialized (from {identifier(name)} where {key} in ({filters[key]}))"
            )
    return f"with {', '.join(clauses)}"
