"""Gathers concurrent requests into batches, since DuckDB's cost is mostly paid per statement."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from sessrec.serving.requests import Recommend, Rerank
from sessrec.serving.service import Result, Service

LANES = 2  # batches at once. DuckDB and LightGBM let go of the GIL, and the rest would not feed more.
BATCH_ROWS = 4000  # events and slots: about a hundred usual requests
MOST_WAITING = 256
LONGEST_WAIT_SECONDS = 1.0


class OverloadedError(Exception):
    pass


class _Waiting(NamedTuple):
    request: Rerank | Recommend
    since: float
    reply: asyncio.Future[tuple[str, Result]]


class Queue:
    """A batch is whatever arrived while the one before it ran, so a lone request waits for nothing."""

    def __init__(self, service: Callable[[], Service], on_batch: Callable[[int], None]) -> None:
        self._service, self._on_batch = service, on_batch
        self._waiting: deque[_Waiting] = deque()
        self._threads = ThreadPoolExecutor(LANES)
        self._workers: list[asyncio.Task[None]] = []

    def require_room(self) -> None:
        waiting = self._waiting
        if len(waiting) >= MOST_WAITING or (waiting and time.monotonic() - waiting[0].since > LONGEST_WAIT_SECONDS):
            raise OverloadedError

    async def ask(self, request: Rerank | Recommend) -> tuple[str, Result]:
        """The id of the run that answered, and its answer."""
        self.require_room()
        reply = asyncio.get_running_loop().create_future()
        self._waiting.append(_Waiting(request, time.monotonic(), reply))
        self._workers = [worker for worker in self._workers if not worker.done()]
        if len(self._workers) < LANES:
            self._workers.append(asyncio.create_task(self._work()))
        result: tuple[str, Result] = await reply
        return result

    async def _work(self) -> None:
        while self._waiting:
            service = self._service()
            batch = self._take()
            self._on_batch(len(batch))
            try:
                asked = self._threads.submit(service.answer, [each.request for each in batch])
                results = await asyncio.wrap_future(asked)
            except Exception as error:  # no one may be left waiting
                results = [error] * len(batch)
            for each, result in zip(batch, results, strict=True):
                if not each.reply.done():
                    each.reply.set_result((service.run.id, result))

    def _take(self) -> list[_Waiting]:
        batch, rows = [], 0
        while self._waiting and rows < BATCH_ROWS:
            batch.append(self._waiting.popleft())
            request = batch[-1].request
            rows += len(request.events) + (len(request.items) if isinstance(request, Rerank) else 100)
        return batch
