"""What answering has in common, whichever the task."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from sessrec.database import Connection
from sessrec.run import Run
from sessrec.serving.compiling import Statement
from sessrec.serving.engine import Engine
from sessrec.serving.requests import Asked, RequestError, Rows

FAULTS = "select row_id, reason from rejected_rows where is_malformed"


class Answer(NamedTuple):
    """Best first."""

    items: list[str]
    scores: list[float]


class FaultyRequestsError(Exception):
    """Some requests of a batch, by their place in it, cannot be answered. The others can."""

    def __init__(self, faults: dict[int, RequestError]) -> None:
        self.faults = faults


class Answerer(ABC):
    request_type: ClassVar[Any]
    path: ClassVar[str]

    def __init__(self, run: Run, rows: Rows, engines: Mapping[str, Engine], popular: Sequence[str]) -> None:
        self.run, self.rows, self.engines, self.popular = run, rows, engines, popular
        self.load()

    @staticmethod
    @abstractmethod
    def compile(db: Connection, run: Run, raw: dict[str, str]) -> dict[str, Statement]:
        """`raw` has the types of `raw_events`. One statement is named `features`, and has `FAULTS` as `faults`."""

    @staticmethod
    @abstractmethod
    def reads(run: Run) -> list[str]:
        """The names of what the model is given."""

    @abstractmethod
    def load(self) -> None: ...

    @abstractmethod
    def answer(self, batch: Sequence[Asked]) -> list[Answer]:
        """No two of the batch have one owner."""

    def read(self, batch: Sequence[Asked]) -> dict[str, pa.Table]:
        """The outputs of the `features` statement, and its input."""
        inputs = {"raw_events": self.rows.table(batch)}
        found = self.engines["features"](inputs)
        if not len(found["faults"]):
            return found | inputs
        places = [
            (number, f"events[{row}]" if row < len(asked.events) else "context")
            for number, asked in enumerate(batch)
            for row in range(len(asked.events) + len(asked.shown))
        ]
        faults = found["faults"].sort_by([("row_id", "descending")]).to_pylist()
        raise FaultyRequestsError(
            {places[row["row_id"]][0]: self._fault(places[row["row_id"]][1], row["reason"]) for row in faults}
        )

    def _fault(self, place: str, reason: str) -> RequestError:
        role = {"list": "shown", "flag": "clicked"}.get(reason.split()[-1], reason.split()[-1])
        column = self.rows.roles.get("prices" if reason.startswith("values") else role)
        return RequestError(
            f"{place}.{column}" if column else place, f"{reason.capitalize()}. Write it as the log does."
        )
