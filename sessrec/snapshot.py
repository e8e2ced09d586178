"""Cases copied out of the database in case order, so that it is free again while a model works."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from models_py import Feature
from models_py.core.data import Part
from sessrec.database import Connection, identifier, literal, one_row, parquet
from sessrec.errors import SessrecError
from sessrec.features import TABLES

SQL_TYPES = {"number": "float", "category": "varchar", "bag": "varchar[]"}


@dataclass
class Snapshot:
    """One Parquet file a table. `_case` numbers the cases, and each split is one range of them."""

    folder: Path
    splits: dict[str, range] = field(default_factory=dict)

    def path(self, part: Part) -> Path:
        return self.folder / f"{part}.parquet"

    def table(self, part: Part) -> str:
        return parquet(self.path(part))

    def write(self, db: Connection, table: str, features: Sequence[Feature], split: str = "split") -> None:
        """Copy the cases of `table`. `split` is SQL on `subsessions`; cases for which it is 'unused' are left out."""

        def columns(part: Part) -> str:
            return "".join(
                f"source.{identifier(feature.name)}::{SQL_TYPES[feature.kind]} as {identifier(feature.name)}, "
                for feature in features
                if feature.part == part
            )

        # Keys are hashes, so their order is a shuffle that every run of the same data repeats.
        db.execute(f"""
            create or replace temp table _cases as
            with known as (select *, {split} as _split from subsessions)
            select
                {columns("cases")}
                row_number() over (order by _split = 'test', _split, subsession_key) - 1 as _case,
                subsession_key as _key, _split, known.session_key as _session_key, known.session_id as _session_id,
                known.user_id as _user_id, known.step as _step, known.row_id as _row_id, known.list_length as _slots
            from {identifier(table)} as source
            inner join known using (subsession_key)
            where _split != 'unused'
        """)
        if one_row(db, "select count(*) > count(distinct _key) from _cases")[0]:
            raise SessrecError(f"{table} holds a case more than once. Look for a join that matches several rows.")
        ranges = db.sql("select _split, min(_case), max(_case) from _cases group by all").fetchall()
        self.splits = {name: range(first, last + 1) for name, first, last in ranges}

        own_columns: dict[Part, str] = {
            "events": "source.step_number as _place",
            "candidates": """source.position as _place, source.item_id as _item_id,
                coalesce(source.is_clicked, false) as _is_clicked,
                coalesce(source.is_other_click, false) as _is_other_click""",
        }
        self._copy(db, "cases", "select * from _cases order by _case")
        for part, own in own_columns.items():
            query = f"""
                select {columns(part)} _cases._case, coalesce(source.item_key, 0)::ubigint as _item_key, {own}
                from {TABLES[part]} as source
                inner join _cases on source.subsession_key = _cases._key
                order by _cases._case, _place
            """
            self._copy(db, part, query)
        slots = f"select (select count(*) from {self.table('candidates')}), coalesce(sum(_slots), 0) from _cases"
        found, expected = one_row(db, slots)
        if found != expected:
            raise SessrecError(
                f"subsession_candidates has {found} rows for {expected} slots. "
                "Look for a join that matches several rows, or an inner join that should be a left join."
            )

    def _copy(self, db: Connection, part: Part, query: str) -> None:
        db.execute(f"copy ({query}) to {literal(self.path(part))} (row_group_size 32768, compression lz4_raw)")


@contextmanager
def new_snapshot() -> Iterator[Snapshot]:
    with TemporaryDirectory(prefix="sessrec-") as folder:
        yield Snapshot(Path(folder))
