"""Reads MLLP's framing: a message between a vertical tab and a file separator."""

import socket
import time
from collections.abc import Iterator

from notesieve.shared.errors import NotesieveError

START, END = b"\x0b", b"\x1c"
_HEAD_BYTES = 4096


class FrameTooLarge(NotesieveError):
    def __init__(self, head: bytes, limit: int) -> None:
        super().__init__(f"the message is larger than the limit of {limit:,} bytes")
        self.head = head  # enough to address the refusal


def frame(message: bytes) -> bytes:
    return START + message + END + b"\r"


def read_frames(connection: socket.socket, max_bytes: int, idle_seconds: float) -> Iterator[bytes]:
    """Yields each whole message, until the peer closes. One cut short is dropped, and will be sent again.

    Raises TimeoutError after `idle_seconds` with no message begun, or with one begun and not finished.
    """
    message: bytearray | None = None
    deadline = time.monotonic() + idle_seconds
    data = b""
    while data := data or _receive(connection, deadline):
        if message is None:
            _, started, data = data.partition(START)
            if started:
                message, deadline = bytearray(), time.monotonic() + idle_seconds
            continue
        piece, ended, data = data.partition(END)
        message += piece
        if len(message) > max_bytes:
            raise FrameTooLarge(bytes(message[:_HEAD_BYTES]), max_bytes)
        if ended:
            # A sender that gave up half-way starts again with no end mark. A vertical tab alone may be text.
            yield bytes(message[message.rfind(START + b"MSH") + 1 :])
            message, deadline = None, time.monotonic() + idle_seconds


def _receive(connection: socket.socket, deadline: float) -> bytes:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    connection.settimeout(seconds)
    return connection.recv(2**16)


def drain(connection: socket.socket, seconds: float) -> None:
    """Read on for a moment before closing, as closing over unread bytes would destroy our last answer."""
    connection.shutdown(socket.SHUT_WR)
    deadline = time.monotonic() + seconds
    while _receive(connection, deadline):
        pass
