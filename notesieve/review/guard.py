"""Who may reach the page: this machine alone or whoever has the password, and never another site's script."""

import base64
import hmac
import ipaddress
from dataclasses import dataclass
from http import HTTPStatus
from pathlib import Path

from starlette.requests import Request

from notesieve.shared.errors import ConfigError
from notesieve.shared.text import decode

SHORTEST_PASSWORD = 12
MOST_BODY_BYTES = 1_000_000
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_OPEN_PATHS = ("/metrics", "/healthz")  # they hold no patient data


@dataclass(frozen=True)
class Refusal:
    status: HTTPStatus
    message: str


def choose_password(host: str, given: str | None, file: Path | None) -> str | None:
    try:
        password = decode(file.read_bytes()).strip() if file else given
    except OSError as error:
        raise ConfigError(f"can't read the password file: {error.strerror}") from None
    if password is None and not _is_loopback(host):
        raise ConfigError(
            f"the page shows patient data, so it listens on {host!r} only with a password: "
            "give --password-file or NOTESIEVE_REVIEW_PASSWORD"
        )
    if password is not None and len(password) < SHORTEST_PASSWORD:
        raise ConfigError(f"the review page's password needs at least {SHORTEST_PASSWORD} characters")
    return password


def login_of(request: Request, password: str) -> str | None:
    """The user name, if it came with the password."""
    scheme, _, encoded = request.headers.get("authorization", "").partition(" ")
    try:
        name, _, offered = base64.b64decode(encoded).partition(b":")
    except ValueError:
        return None
    accepted = scheme.lower() == "basic" and hmac.compare_digest(offered, password.encode())
    return name.decode(errors="replace").strip() or None if accepted else None


def refusal_of(request: Request, password: str | None) -> Refusal | None:
    headers = request.headers
    if request.method == "GET" and request.scope["path"] in _OPEN_PATHS:
        return None
    if password is not None and login_of(request, password) is None:
        return Refusal(HTTPStatus.UNAUTHORIZED, "Log in with your name and the review password.")
    # A site can point its own name at 127.0.0.1, and the browser then takes this page for part of that site.
    if password is None and not _is_loopback(_without_port(headers.get("host", ""))):
        return Refusal(HTTPStatus.FORBIDDEN, "With no password, open this page as localhost or 127.0.0.1.")
    if request.method == "GET":  # the page's own files. Whatever holds a note takes a POST
        return None
    if not _is_same_origin(request) or headers.get("content-type", "").partition(";")[0] != "application/json":
        return Refusal(HTTPStatus.FORBIDDEN, "Only this page may ask that, and in JSON.")
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MOST_BODY_BYTES:
        return Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Send a Content-Length of at most {MOST_BODY_BYTES}.")
    return None


def _is_same_origin(request: Request) -> bool:
    """The browser's own word comes first, as a proxy may have rewritten Host. A script of the user's sends neither."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers.get("host")


def _without_port(host: str) -> str:
    return host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
