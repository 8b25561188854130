"""Serves /metrics, /healthz and /readyz."""

import errno
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from socketserver import ThreadingTCPServer
from typing import Protocol

from prometheus_client import CollectorRegistry, MetricsHandler

from notesieve.shared.errors import ConfigError


class Health(Protocol):
    """Each method returns None while all is well."""

    def why_not_live(self) -> str | None: ...

    def why_not_ready(self) -> str | None: ...


@contextmanager
def endpoints(
    host: str, port: int, metrics: CollectorRegistry, health: Health, *, or_any_port: bool = False
) -> Iterator[int]:
    """Serves for the length of the block, and gives the port."""
    checks = {"/healthz": health.why_not_live, "/readyz": health.why_not_ready}

    class Handler(MetricsHandler):
        registry = metrics
        timeout = 10

        def do_GET(self) -> None:
            path = self.path.partition("?")[0].rstrip("/")
            if path == "/metrics":
                super().do_GET()
            elif path in checks:
                problem = checks[path]()
                self.reply(HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, problem or "ok")
            else:
                self.reply(HTTPStatus.NOT_FOUND, "try /metrics, /healthz or /readyz")

        def reply(self, status: HTTPStatus, text: str) -> None:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(f"{text}\n".encode())

    class Server(ThreadingTCPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        allow_reuse_address = daemon_threads = True

        def handle_error(self, request: object, client_address: object) -> None:
            """A scraper that hangs up is not worth a traceback."""

    try:
        server = Server((host, port), Handler)
    except OSError as error:
        if not (or_any_port and error.errno == errno.EADDRINUSE):
            advice = "each worker or sink needs its own metrics_port"
            raise ConfigError(f"can't serve metrics on {host}:{port} ({error.strerror}); {advice}") from None
        server = Server((host, 0), Handler)
    with server:
        threading.Thread(target=server.serve_forever, args=(0.2,), name="endpoints", daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
