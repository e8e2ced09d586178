"""Runs the candidates' SQL on what a model retrieved, over a private copy of the tables that it reads."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from models_py.core.data import Codes, Floats
from models_py.core.sessions import Indexes
from sessrec.database import Connection, connect, identifier, literal
from sessrec.errors import SessrecError
from sessrec.lineage import Lineage, ancestors
from sessrec.replay import replay

RETRIEVED = "retrieved_items"
TRENDING_WIDTH = 30


@dataclass(frozen=True)
class SqlStore:
    """A `models_py` Store. The file also holds `_cases` and `_items`, which number cases and items."""

    file: Path
    views: Lineage
    features: Sequence[str]

    @classmethod
    def copy(cls, db: Connection, lineage: Lineage, features: Sequence[str], file: Path) -> "SqlStore":
        views = {
            name: model
            for name, model in lineage.items()
            if name == "trending_candidates" or (name != RETRIEVED and RETRIEVED in ancestors(lineage, [name]))
        }
        tables = {parent for model in views.values() for parent in model.parents} - {*views, RETRIEVED}
        db.execute(f"attach {literal(file)} as _store")
        for table in map(identifier, ["_cases", "_items", *sorted(tables)]):
            db.execute(f"create table _store.{table} as from {table}")
        db.execute("detach _store")
        return cls(file, views, features)

    def trending(self, ends: Indexes) -> Codes:
        with connect(self.file) as db:
            self._ask(db, ends, np.zeros((len(ends), 0), np.int32))
            found = db.sql("""
                with listed as (
                    select _row, unnest(item_ids) as item_id, generate_subscripts(item_ids, 1) - 1 as _place
                    from trending_candidates inner join _asked using (next_item_key)
                )
                select _row, _place, code from listed inner join _items using (item_id)
            """).fetchnumpy()
        items = np.zeros((len(ends), max(TRENDING_WIDTH, found["_place"].max(initial=0) + 1)), np.int32)
        items[found["_row"], found["_place"]] = found["code"]
        return items

    def describe(self, ends: Indexes, items: Codes) -> Floats:
        with connect(self.file, gigabytes=3) as db:
            self._ask(db, ends, items)
            found = db.sql(describing(self.features, db.sql("from next_item_candidates").columns)).to_arrow_table()
        return in_place(found, items)

    def _ask(self, db: Connection, ends: Indexes, items: Codes) -> None:
        row, place = np.nonzero(items)
        db.register("_ends", pa.table({"_row": np.arange(len(ends)), "_end": ends}))
        db.register("_codes", pa.table({"_row": row, "_place": place, "code": items[row, place]}))
        db.execute("create temp table _asked as select _row, next_item_key from _ends inner join _cases using (_end)")
        db.execute("""
            create temp table _pairs as
            select _row, _place, next_item_key, item_id
            from _codes inner join _asked using (_row) inner join _items using (code)
        """)
        db.execute(f"create temp view {RETRIEVED} as select next_item_key, item_id from _pairs")
        replay(db, self.views)


def describing(features: Sequence[str], of_candidates: Collection[str]) -> str:
    """A query over `_pairs`, which gives each retrieved item's `_row` and `_place`, and `_cases`."""
    values = (
        f"{'described' if name in of_candidates else '_pairs'}.{identifier(name)}::float as _{number}"
        for number, name in enumerate(features)
    )
    return f"""
        select _row, _place, {", ".join(values)}
        from next_item_candidates as described
        inner join (from _pairs inner join _cases using (next_item_key)) as _pairs
            on described.next_item_key = _pairs.next_item_key and described.item_id = _pairs.item_id
    """


def in_place(found: pa.Table, items: Codes) -> Floats:
    """What `describing` gave, as (cases, items, features)."""
    if len(found) != np.count_nonzero(items):
        raise SessrecError("next_item_candidates must keep one row for each retrieved item. Look at its joins.")
    places = found[0].to_numpy() * items.shape[1] + found[1].to_numpy()
    order = np.full(items.size, -1)
    order[places] = np.arange(len(places))
    described = np.empty((found.num_columns - 2, items.size), np.float32)
    for row, column in zip(described, found.columns[2:], strict=True):
        row[:] = np.append(column.to_numpy(), np.float32("nan"))[order]
    return described.T.reshape(*items.shape, -1)
