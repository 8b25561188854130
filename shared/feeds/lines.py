"""Lines from a stream of text, in bounded memory."""

import io
from collections.abc import Iterable, Iterator

from notesieve.shared.feeds.limits import MAX_RECORD_BYTES


def split_lines(chunks: Iterable[str]) -> Iterator[str | None]:
    """Yields each line with its CR, LF or CRLF. A line past the limit on records is dropped, and stands as None."""
    newlines = io.IncrementalNewlineDecoder(None, translate=False)  # holds back a CR that may be half of a CRLF
    held: list[str] = []
    size = 0
    for chunk in chunks:
        for piece in io.StringIO(newlines.decode(chunk), newline=""):
            size += len(piece)
            if size <= MAX_RECORD_BYTES:
                held.append(piece)
            if piece[-1] in "\r\n":
                yield "".join(held) if size <= MAX_RECORD_BYTES else None
                held, size = [], 0
    held.append(newlines.decode("", final=True))
    if size or held[-1]:
        yield "".join(held) if size <= MAX_RECORD_BYTES else None
