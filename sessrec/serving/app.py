"""The HTTP interface."""

import logging
import secrets
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from sessrec.serving.queueing import OverloadedError, Queue
from sessrec.serving.requests import Recommend, RequestError, Rerank
from sessrec.serving.watching import Watcher

log = logging.getLogger("sessrec")
MOST_BYTES = 2_000_000
OPEN_PATHS = ("/", "/docs", "/openapi.json", "/health")
LOOPBACK = ("127.0.0.1", "localhost", "::1")
ENDPOINTS: dict[str, tuple[type[Rerank | Recommend], str]] = {
    "/rerank": (Rerank, "Rank a shown list"),
    "/recommend": (Recommend, "The next items"),
}
PAGE = Path(__file__).with_name("page.html").read_text(encoding="utf-8")


class Scored(BaseModel):
    item_id: str
    score: float | None  # null for minus infinity, which JSON lacks


class Ranking(BaseModel):
    run: str
    items: list[Scored]


class Fault(BaseModel):
    error: str
    field: str | None = None


def _fault(status: int, error: str, field: str | None = None, **headers: str) -> Response:
    return JSONResponse(
        {"error": error, "field": field}, status, {name.replace("_", "-"): text for name, text in headers.items()}
    )


def make_app(watcher: Watcher, token: str | None, host: str = LOOPBACK[0]) -> ASGIApp:
    app = FastAPI(title="sessrec", version=version("sessrec"), redoc_url=None)
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    answered = Counter("sessrec_requests", "Requests answered.", ["path", "status"], registry=registry)
    seconds = Histogram("sessrec_request_seconds", "Time to answer.", ["path"], registry=registry)
    sizes = Histogram(
        "sessrec_batch_requests", "Requests in a batch.", buckets=[2**i for i in range(9)], registry=registry
    )
    Gauge("sessrec_history_age_seconds", "Since the history's last event.", registry=registry).set_function(
        lambda: _age(watcher.service.manifest.history_until) or 0
    )
    queue = Queue(lambda: watcher.service, sizes.observe)

    async def answer(http: Request, kind: type[Rerank | Recommend]) -> Response:
        try:
            queue.require_room()
            body = bytearray()
            async for chunk in http.stream():
                body += chunk
                if len(body) > MOST_BYTES:
                    return _fault(413, f"body: It is over {MOST_BYTES:,} bytes. Send fewer events.", "body")
            run, result = await queue.ask(kind.model_validate_json(body))
        except OverloadedError:
            return _fault(503, "Too many requests are waiting. Try again shortly.", retry_after="1")
        except ClientDisconnect:
            return _fault(400, "body: It was cut off.", "body")
        except ValidationError as error:
            run, result = "", RequestError.of(error)
        if isinstance(result, RequestError):
            return _fault(404 if result.field == "path" else 422, str(result), result.field)
        if isinstance(result, Exception):
            log.error("Run %s failed on a request: %r", run, result)
            return _fault(500, "The model failed on this request. The server's log says why.")
        items = [{"item_id": item, "score": score} for item, score in zip(*result, strict=True)]
        return Response(to_json({"run": run, "items": items}, inf_nan_mode="null"), media_type="application/json")

    def endpoint(path: str, kind: type[Rerank | Recommend]) -> Callable[[Request], Awaitable[Response]]:
        async def measured(http: Request) -> Response:
            started = time.perf_counter()
            response = await answer(http, kind)
            answered.labels(path, response.status_code).inc()
            seconds.labels(path).observe(time.perf_counter() - started)
            return response

        return measured

    # The body is read by hand, so that its size is capped and pydantic parses the JSON itself.
    for path, (kind, summary) in ENDPOINTS.items():
        body = {
            "requestBody": {"required": True, "content": {"application/json": {"schema": kind.model_json_schema()}}}
        }
        faults: dict[int | str, Any] = {status: {"model": Fault} for status in (401, 404, 413, 422, 503)}
        app.post(path, summary=summary, response_model=Ranking, responses=faults, openapi_extra=body, name=path[1:])(
            endpoint(path, kind)
        )

    @app.get("/health")
    async def health() -> dict[str, Any]:
        service = watcher.service
        return {
            "status": "ok",
            "run": service.run.id,
            "model": service.run.model,
            "answers": f"/{service.answerer.path}",
            "history_age_seconds": _age(service.manifest.history_until),
            "snapshot_age_seconds": _age(service.manifest.created),
            "update_failed": watcher.fault is not None,
        }

    @app.get("/example", summary="A made-up request")
    async def example() -> dict[str, Any]:
        return watcher.service.example()

    @app.get("/metrics", summary="For Prometheus")
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(PAGE)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = _refusal(Request(scope), token, host) if scope["type"] == "http" else None
        await (refusal or app)(scope, receive, send)

    return guarded


def _refusal(http: Request, token: str | None, host: str) -> Response | None:
    if not token:
        # Otherwise any web page could point a name of its own at this machine, and read the answers.
        named = http.headers.get("host", host).lower()
        is_local = any(named.startswith(f"{name}:") or named == name for name in (*LOOPBACK, "[::1]", host))
        return None if is_local else _fault(403, "Host: With no token, only loopback names are served.", "Host")
    given = http.headers.get("authorization", "").encode("latin-1")
    if http.scope["path"] in OPEN_PATHS or secrets.compare_digest(given, f"Bearer {token}".encode()):
        return None
    return _fault(
        401, "Authorization: Send the server's token, as: Bearer TOKEN", "Authorization", www_authenticate="Bearer"
    )


def _age(moment: datetime | None) -> float | None:
    return None if moment is None else round((datetime.now(UTC) - moment.replace(tzinfo=UTC)).total_seconds(), 1)
