"""Runs the HTTP interface until it is told to stop."""

import gc
import logging
import socket
import sys
import threading
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from sessrec.errors import SessrecError
from sessrec.serving.app import make_app
from sessrec.serving.watching import Watcher
from sessrec.workspace import Location

log = logging.getLogger("sessrec")
DRAIN_SECONDS = 20


def serve(
    run: str, *, host: str = "127.0.0.1", port: int = 8000, token: str | None = None, workspace: Location = None
) -> None:
    """Serve a run or a bundle's folder. On SIGTERM or Ctrl-C, the requests under way are answered first."""
    if not (token or _is_loopback(host)):
        raise SessrecError(f"Other machines could reach {host}. Set a secret in SESSREC_TOKEN, for callers to send.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise SessrecError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port.") from error
    stop = threading.Event()
    with listener, suppress(KeyboardInterrupt):
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        watcher = Watcher(run, workspace)
        threading.Thread(target=watcher.follow, args=[stop], daemon=True).start()
        # A batch calls back into Python for each lookup, and would wait 5 ms for its turn every time.
        sys.setswitchinterval(0.0005)
        gc.freeze()  # a full collection over the loaded libraries would stall a request for 100 ms
        address = f"[{host}]" if ":" in host else host
        config = uvicorn.Config(
            make_app(watcher, token, host),
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=DRAIN_SECONDS,
            ws="none",
        )
        server = uvicorn.Server(config)
        try:
            # From the moment that it says it serves, since Python drops an interrupt that lands in a finalizer.
            with server.capture_signals():
                log.info("Serving run %s at http://%s:%d", watcher.service.run.id, address, listener.getsockname()[1])
                server.run([listener])
        finally:
            stop.set()


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False
