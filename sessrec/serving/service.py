"""A loaded run, which answers requests."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from pydantic import ValidationError

from sessrec.errors import SessrecError
from sessrec.run import Run, read_run
from sessrec.serving.answering import Answer, Answerer, FaultyRequestsError
from sessrec.serving.bundle import ANSWERERS, Manifest, export, is_bundle
from sessrec.serving.engine import Engine
from sessrec.serving.requests import Asked, Recommend, RequestError, Rerank, Rows
from sessrec.workspace import Location, Workspace

Result = Answer | Exception


def load(run: str | Path | Run, *, workspace: Location = None) -> "Service":
    """A run of the workspace with its history as it is now, or the folder of an exported bundle."""
    if is_bundle(run):
        return Service(Path(str(run)))
    scratch = TemporaryDirectory(prefix="sessrec-")
    return Service(export(run if isinstance(run, Run) else str(run), scratch.name, workspace=workspace), scratch)


class Service:
    def __init__(self, bundle: Path, scratch: TemporaryDirectory[str] | None = None, lanes: int = 1) -> None:
        """`scratch` is kept for as long as the service is. Each of the `lanes` answers one batch at a time."""
        self._scratch = scratch
        self._idle: SimpleQueue[Answerer] = SimpleQueue()
        try:
            self.manifest = manifest = Manifest.read(bundle)
            self.run = read_run(bundle / "run" / "run.json", Workspace(bundle))
            for _ in range(lanes):
                engines = {name: Engine(each, bundle / "history") for name, each in manifest.statements.items()}
                self.answerer = ANSWERERS[self.run.task](self.run, Rows(manifest.settings), engines, manifest.popular)
                self._idle.put(self.answerer)
            for _ in range(lanes):  # compiles each lane's model, and shows that it works
                self._one(self.answerer.request_type, self.example())
        except SessrecError:
            raise
        except Exception as error:
            raise SessrecError(
                f"The run cannot be served: its files are damaged, or its model failed. {error!r}"
            ) from error

    def rerank(
        self,
        events: pd.DataFrame | None,
        items: Iterable[object],
        prices: Iterable[float | None] | None = None,
        context: Mapping[str, object] | None = None,
    ) -> pd.DataFrame:
        """`item_id` and `score`, best first. `events` is the session so far, in the log's own columns."""
        asked = {
            "items": _plain(items),
            "prices": _plain(prices),
            "context": _records(pd.DataFrame([context or {}]))[0],
        }
        return self._one(Rerank, asked | {"events": _records(events)})

    def recommend(
        self,
        events: pd.DataFrame | None,
        top: int = 20,
        exclude: Iterable[object] = (),
        allow: Iterable[object] | None = None,
    ) -> pd.DataFrame:
        """`item_id` and `score` of the `top` next items, none of them in `exclude` and all in `allow`."""
        asked = {"top": top, "exclude": _plain(exclude), "allow": _plain(allow)}
        return self._one(Recommend, asked | {"events": _records(events)})

    def answer(self, requests: Sequence[Rerank | Recommend]) -> list[Result]:
        """Many at once, which costs little more than one. A request's error takes the place of its answer."""
        results: dict[int, Result] = {}
        # The SQL tells sessions apart by their ids, so two requests of one session go in separate rounds.
        rounds: list[dict[int, Asked]] = []
        earlier: dict[str, list[int]] = {}
        twins: dict[int, int] = {}
        for number, request in enumerate(requests):
            try:
                if not isinstance(request, self.answerer.request_type):
                    raise RequestError("path", f"Run {self.run.id} only answers {self.answerer.path}.")
                asked = self.answerer.rows.read(request)
            except RequestError as error:
                results[number] = error
                continue
            others = earlier.setdefault(asked.owner, [])
            if same := [other for other in others if requests[other] == request]:
                twins[number] = same[0]
                continue
            rounds += [{}] if len(others) == len(rounds) else []
            rounds[len(others)][number] = asked
            others.append(number)
        lane = self._idle.get()
        try:
            for batch in rounds:
                results |= _apart(lane, batch)
        finally:
            self._idle.put(lane)
        return [results[twins.get(number, number)] for number in range(len(requests))]

    def example(self) -> dict[str, Any]:
        """A made-up request on popular items."""
        rows, items = self.answerer.rows, [*self.manifest.popular[:8]] or ["a", "b"]
        action = rows.action("item")
        has_events = rows.settings["layout"] == "no_lists" or (action and "action" in rows.roles)
        events = [
            rows.now() | rows.by_role(step=step, action=action, item=item) for step, item in enumerate(items[::-2], 1)
        ]
        asked: dict[str, Any] = {"items": items} if self.answerer.request_type is Rerank else {"top": 10}
        return {"events": events if has_events else []} | asked

    def _one(self, kind: type[Rerank | Recommend], fields: Mapping[str, object]) -> pd.DataFrame:
        try:
            [result] = self.answer([kind.model_validate(fields)])
        except ValidationError as error:
            raise RequestError.of(error) from error
        if isinstance(result, Exception):
            raise result
        frame = pd.DataFrame(
            {"item_id": pd.array(result.items, "str"), "score": pd.array(result.scores, "float32").to_numpy()}
        )
        frame.attrs["run"] = self.run.id
        return frame


def _apart(lane: Answerer, batch: dict[int, Asked]) -> dict[int, Result]:
    """Whatever one request breaks, the others are answered."""
    numbers = list(batch)
    if not batch:
        return {}
    try:
        return dict(zip(numbers, lane.answer(list(batch.values())), strict=True))
    except FaultyRequestsError as error:
        faults: dict[int, Result] = {numbers[place]: fault for place, fault in error.faults.items()}
        return faults | _apart(lane, {number: batch[number] for number in numbers if number not in faults})
    except Exception as error:
        if len(batch) == 1:
            return {numbers[0]: RequestError("events", str(error)) if isinstance(error, SessrecError) else error}
    halves = numbers[::2], numbers[1::2]
    return {key: each for half in halves for key, each in _apart(lane, {key: batch[key] for key in half}).items()}


def _records(frame: pd.DataFrame | None) -> Any:
    if frame is None or frame.empty:
        return [{}] * (0 if frame is None else len(frame))
    columns = {str(name): _plain(column) for name, column in frame.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _plain(values: Iterable[object] | None) -> Any:
    """As they would arrive in JSON, with every digit, and with null for what pandas calls missing."""
    if values is None or isinstance(values, str):
        return values
    cells = [None if each is pd.NA or each is pd.NaT else each for each in values]
    text = json.dumps(cells, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each))
    return json.loads(text, parse_constant=lambda _: None)
