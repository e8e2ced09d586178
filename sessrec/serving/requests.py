"""The two requests, and the rows of the log that each stands for."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import pyarrow as pa
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from sessrec.errors import SessrecError
from sessrec.logs.names import plain
from sessrec.serving.compiling import ASKED

Text = Annotated[str, StringConstraints(max_length=100_000)]
Scalar = Text | bool | int | Annotated[float, Field(allow_inf_nan=False)] | None
Row = dict[str, Scalar | Annotated[list[Scalar], Field(max_length=1000)]]
Id = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Cells = dict[str, str | None]
BOOKKEEPING = {"rowid": "bigint", "_file": "varchar", "_row_hash": "bigint", "_fault": "varchar", "_origin": "varchar"}


class RequestError(SessrecError):
    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}")
        self.field = field

    @classmethod
    def of(cls, error: ValidationError) -> "RequestError":
        fault = error.errors()[0]
        place = fault["loc"][: {"events": 3, "context": 2}.get(str(fault["loc"][0]), 2)] if fault["loc"] else ["body"]
        field = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in place).lstrip(".")
        is_cell = len(fault["loc"]) > len(place) and fault["type"] == "string_type"
        return cls(
            field, "Give text, a finite number, null, or a list of up to 1,000 of those." if is_cell else fault["msg"]
        )


class Request(BaseModel, extra="forbid"):
    events: list[Row] = Field([], max_length=5000, description="The session so far, in the log's own columns.")


class Rerank(Request):
    items: list[Id | int] = Field(min_length=1, max_length=1000, description="The list, in the order shown.")
    prices: list[Annotated[float, Field(allow_inf_nan=False)] | None] | None = None
    context: Row = Field({}, description="The list's other columns of the log, such as its user, device or time.")


class Recommend(Request):
    top: int = Field(20, ge=1, le=1000)
    exclude: list[Id | int] = Field([], max_length=100_000)
    allow: list[Id | int] | None = Field(None, max_length=100_000, description="If given, the only items to return.")


@dataclass(frozen=True)
class Asked:
    request: Any
    owner: str  # the session's id, or the user's in a log with no sessions
    events: list[Cells]
    shown: list[Cells]  # the rows of the list to rank


class Rows:
    """Writes requests as the workspace's log would have, so that its staging models read them."""

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings, self.roles, self.columns = settings, settings["columns"], settings["raw_columns"]
        mapped = {
            name: entry["column"] for group in ("context", "slot_values") for name, entry in settings[group].items()
        }
        self._spelling = mapped | {plain(name): name for name in self.columns} | {name: name for name in self.columns}
        self.owner = self.roles.get("session") or self.roles["user"]

    @property
    def types(self) -> dict[str, str]:
        return dict.fromkeys(self.columns, "varchar") | BOOKKEEPING

    def read(self, request: Rerank | Recommend) -> Asked:
        events = [self._cells(event, f"events[{number}]") for number, event in enumerate(request.events)]
        shown = self._shown(request, events) if isinstance(request, Rerank) else []
        owners = {(row.get(self.owner) or "").strip() for row in events + shown} - {""}
        if len(owners) > 1:
            raise RequestError("events", f"They have {len(owners)} values of {self.owner}. Send one at a time.")
        owner = owners.pop() if owners else secrets.token_hex(16)
        for row in events + shown:
            row[self.owner] = owner
        return Asked(request, owner, events, shown)

    def table(self, batch: Sequence[Asked]) -> pa.Table:
        rows = [row for asked in batch for row in asked.events + asked.shown]
        cells = [tuple(map(row.get, self.columns)) for row in rows]
        files = [
            file
            for number, asked in enumerate(batch)
            for file in [f"{number}"] * len(asked.events) + [f"{number}{ASKED}"] * len(asked.shown)
        ]
        columns = {name: pa.array([row[i] for row in cells], pa.string()) for i, name in enumerate(self.columns)}
        return pa.table({
            **columns,
            "rowid": pa.array(range(len(rows)), pa.int64()),
            "_file": pa.array(files, pa.string()),
            "_row_hash": pa.array(map(hash, zip(files, cells, strict=True)), pa.int64()),
            "_fault": pa.nulls(len(rows), pa.string()),
            "_origin": pa.repeat("request", len(rows)),
        })  # fmt: skip

    def now(self) -> Cells:
        return self.by_role(time=datetime.now(UTC).isoformat(), time_offset="0")

    def action(self, kind: str) -> str | None:
        return next((str(action) for action, each in self.settings["actions"].items() if each == kind), None)

    def by_role(self, **values: object) -> Cells:
        return {self.roles[role]: _text(value) for role, value in values.items() if role in self.roles}

    def _column(self, name: str, field: str) -> str:
        column: str | None = self._spelling.get(name) or self._spelling.get(plain(name))
        if column is None:
            raise RequestError(f"{field}.{name}", f"The log has no such column. Use: {', '.join(self.columns)}")
        return column

    def _cells(self, row: Row, field: str) -> Cells:
        known = self._spelling  # most cells are text under the log's own name, and need no call
        return {
            known.get(name) or self._column(name, field): value if type(value) is str else _text(value)
            for name, value in row.items()
        }

    def _shown(self, request: Rerank, events: list[Cells]) -> list[Cells]:
        layout, items = self.settings["layout"], request.items
        context = {self._column(name, "context"): value for name, value in request.context.items()}
        per_slot: dict[str, Any] = {}
        if "prices" in self.roles and request.prices:
            per_slot[self.roles["prices"]] = _one_each(request.prices, items, "prices")
        for column in (entry["column"] for entry in self.settings["slot_values"].values()):
            if context.get(column) is not None:
                per_slot[column] = _one_each(context[column], items, f"context.{column}")
        user = self.roles.get("user")
        row = {user: next((event[user] for event in events[::-1] if event.get(user)), None)} if user else {}
        row |= self.now() | {column: _text(value) for column, value in context.items() if value is not None}
        kind = "click" if layout == "click_rows" else "shown"
        # With no step, it comes last among the events of its time.
        row |= self.by_role(item=None, step=None, action=self.action(kind))
        if layout != "slot_rows":
            return [row | self.by_role(shown=items) | {column: _text(each) for column, each in per_slot.items()}]
        parts = self.roles["list"]
        unnamed = [name for name in ([parts] if isinstance(parts, str) else parts) if row.get(name) is None]
        row |= dict.fromkeys(unnamed, "999999999999")  # a number, as the step may be what names a list
        return [
            row
            | self.by_role(item=item, position=slot + 1, clicked=0)
            | {column: _text(values[slot]) for column, values in per_slot.items()}
            for slot, item in enumerate(items)
        ]


def _one_each(values: object, items: Sequence[object], field: str) -> object:
    if not isinstance(values, list) or len(values) != len(items):
        raise RequestError(field, f"Give a list with one value for each of the {len(items)} items.")
    return values


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, list):
        parts = map(_text, value)
        quoted = (
            "null" if part is None else '"' + part.replace("\\", "\\\\").replace('"', '\\"') + '"' for part in parts
        )
        return f"[{', '.join(quoted)}]"
    # A table of numbers turns whole ids into floats when one is missing. The exponent rules out a thousands mark.
    if isinstance(value, float):
        return (
            str(int(value))
            if value.is_integer()
            else f"{value}e0"
            if len(f"{value}".partition(".")[2]) == 3
            else f"{value}"
        )
    return str(value).lower()
