"""Questions about a log's values, answered on an even sample of its rows."""

from collections.abc import Sequence
from typing import Any

from sessrec.database import Connection, identifier, literal, one_row
from sessrec.logs.sources import Source, own_columns, select

SAMPLE_ROWS = 200_000
LIST_SEPARATORS = ("|", ";", ",", " ")
NUMBER = r"[-+]?[\p{Sc}]?[\d.,]*\d([eE][-+]?\d+)?"


class Sample:
    """Takes the table name `sample` on its connection."""

    def __init__(self, db: Connection, whole_log: str, name: str, missing_values: Sequence[str]) -> None:
        self.db, self.whole_log, self.name = db, whole_log, name
        self._missing = ", ".join(map(literal, missing_values))
        db.execute(
            f"create or replace temp table sample as from {self.whole_log} order by _row_hash limit {SAMPLE_ROWS}"
        )
        self.columns = own_columns(db, "sample")

    @classmethod
    def of(cls, db: Connection, sources: Sequence[Source], missing_values: Sequence[str]) -> "Sample":
        name = sources[0].path.rpartition("/")[2] if len(sources) == 1 else "The log"
        return cls(db, f"({select(sources)})", name, missing_values)

    def text(self, column: str | None) -> str:
        """SQL for a column's value, null where it is missing."""
        value = f"trim({identifier(column)})" if column else "null::varchar"
        return f"if({value} in ({self._missing}), null, {value})"

    def ask(self, aggregate: str) -> Any:
        return one_row(self.db, f"select {aggregate} from sample")[0]

    def share(self, column: str, pattern: str) -> float:
        """Of the values that are there, the share that match."""
        return float(self.ask(f"avg(regexp_full_match({self.text(column)}, {literal(pattern)})::int)") or 0)

    def is_array(self, column: str) -> bool:
        return self.share(column, r"(?s)\[.*\]") > 0.9

    def separator(self, column: str, choices: Sequence[str] = LIST_SEPARATORS) -> str | None:
        """What parts a column's values, if they are delimited lists."""
        if self.is_array(column):
            return None
        return next(
            (each for each in choices if self.ask(f"avg(contains({self.text(column)}, {literal(each)})::int) > 0.02")),
            None,
        )

    def entry(self, column: str, *, is_list: bool = False, per_slot: bool = False) -> dict[str, str]:
        """How staging should read a column as a feature."""
        if per_slot:
            numbers = rf"\[?(({NUMBER}|NULL|null)?[|; ]*\"?)*\]?"
            return {"column": column, "type": "number" if self.share(column, numbers) > 0.98 else "category"}
        separator = self.separator(column, LIST_SEPARATORS[:3] if is_list else ["|"]) or (
            " " if column.endswith("_seq") else None
        )
        if is_list or separator or self.is_array(column):
            return {"column": column, "type": "list", "separator": separator or "|"}
        is_code = (
            column.lower().endswith(("id", "code", "type", "category", "token")) or self.share(column, r"0\d+") > 0
        )
        return {"column": column, "type": "number" if self.share(column, NUMBER) > 0.98 and not is_code else "category"}
