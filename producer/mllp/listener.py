"""Accept connections, and answer each one's messages in order on a thread of its own."""

import contextlib
import ipaddress
import socket
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from notesieve.producer.mllp.acknowledgements import Answer, acknowledgements
from notesieve.producer.mllp.frames import FrameTooLarge, drain, frame, read_frames
from notesieve.shared.errors import ConfigError
from notesieve.shared.logs import describe, get_logger

log = get_logger(__name__)

_HANDSHAKE_SECONDS = 10
_DRAIN_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Limits:
    frame_bytes: int
    idle_seconds: float
    connections: int


def parse_address(address: str) -> tuple[str, int]:
    """Takes HOST:PORT, or a port alone for loopback."""
    host, _, port = address.rpartition(":")
    if not (port.isdecimal() and len(port) <= 5 and int(port) <= 65_535):
        raise ConfigError("--mllp takes HOST:PORT, or PORT to listen on loopback")
    return host.strip("[]") or "127.0.0.1", int(port)


def tls_context(certificate: Path, key: Path | None, client_ca: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)  # TLS 1.2 or later, and no trust in the system's authorities
    try:
        context.load_cert_chain(certificate, key, password="")  # never prompt: nobody is there
        if client_ca:
            context.load_verify_locations(client_ca)
            context.verify_mode = ssl.CERT_REQUIRED
    except OSError as error:
        raise ConfigError(f"TLS needs PEM files, with a matching key that has no password: {error.strerror}") from None
    return context


class Listener:
    """Listens from the moment it is made. `serve` answers until `stop`, and then finishes the messages in hand."""

    def __init__(
        self,
        address: tuple[str, int],
        deliver: Callable[[bytes], Answer],
        limits: Limits,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        try:
            self._server = socket.create_server(
                address, family=socket.AF_INET6 if ":" in address[0] else socket.AF_INET
            )
        except OSError as error:
            raise ConfigError(f"can't listen on {address[0]}:{address[1]}: {error.strerror}") from None
        self._deliver = deliver
        self._limits = limits
        self._tls = tls
        self._stopping = threading.Event()
        self._open: dict[threading.Thread, socket.socket] = {}
        self.address: tuple[str, int] = self._server.getsockname()[:2]

    def stop(self) -> None:
        self._stopping.set()

    def serve(self) -> None:
        log.info("mllp_listening", host=self.address[0], port=self.address[1], tls=self._tls is not None)
        if not self._tls and not ipaddress.ip_address(self.address[0]).is_loopback:
            log.warning("mllp_without_tls", advice="notes cross the network in the clear; give --tls-cert")
        with self._server:
            self._server.settimeout(0.2)
            while not self._stopping.is_set():
                try:
                    self._admit(self._server.accept()[0])
                except TimeoutError:
                    continue
                except OSError as error:  # out of descriptors, or a peer that left already
                    log.warning("mllp_accept_failed", error=type(error).__name__)
                    self._stopping.wait(0.1)
        for thread, connection in list(self._open.items()):
            with contextlib.suppress(OSError):  # the plain socket's method, since TLS's own would drop the session
                socket.socket.shutdown(connection, socket.SHUT_RD)
            thread.join()

    def _admit(self, connection: socket.socket) -> None:
        if len(self._open) >= self._limits.connections:
            log.warning("mllp_connection_refused", limit=self._limits.connections)
            connection.close()
            return
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            connection = self._tls.wrap_socket(connection, server_side=True, do_handshake_on_connect=False)
        thread = threading.Thread(target=self._attend, args=[connection], name="mllp")
        self._open[thread] = connection
        thread.start()

    def _attend(self, connection: socket.socket) -> None:
        with connection:
            try:
                if isinstance(connection, ssl.SSLSocket):
                    connection.settimeout(min(_HANDSHAKE_SECONDS, self._limits.idle_seconds))
                    connection.do_handshake()
                self._converse(connection)
            except OSError as error:
                log.info("mllp_connection_closed", cause=getattr(error, "reason", None) or type(error).__name__)
            finally:
                del self._open[threading.current_thread()]

    def _converse(self, connection: socket.socket) -> None:
        try:
            for message in read_frames(connection, self._limits.frame_bytes, self._limits.idle_seconds):
                self._reply(connection, message, self._answer(message))
                if self._stopping.is_set():
                    return
        except FrameTooLarge as error:
            self._reply(connection, error.head, Answer("AR", str(error)))
            drain(connection, _DRAIN_SECONDS)

    def _answer(self, message: bytes) -> Answer:
        try:
            return self._deliver(message)
        except Exception as error:  # our bug: the sender must keep the message, and the other senders go on
            log.error("mllp_delivery_crashed", **describe(error))
            return Answer("AR", "an internal error, which the listener has logged")

    def _reply(self, connection: socket.socket, message: bytes, answer: Answer) -> None:
        if answer.code == "AA":
            log.debug("mllp_accepted", notes=answer.notes)
        else:
            log.warning("mllp_not_accepted", code=answer.code, cause=answer.cause, notes=answer.notes)
        connection.settimeout(_DRAIN_SECONDS)
        for acknowledgement in acknowledgements(message, answer):
            connection.sendall(frame(acknowledgement))
