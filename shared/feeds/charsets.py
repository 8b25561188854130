"""Decodes a feed's head, by which to tell its format, and then chunks, as it may be too large to decode whole."""

import codecs
from collections.abc import Iterable, Iterator

from notesieve.shared.feeds.outcomes import FeedError
from notesieve.shared.text import STRAY_BYTES, codec_of

HEAD_BYTES = 16_384
CHUNK_BYTES = 2**18


def evident_codec(head: bytes) -> str | None:
    """Return the encoding that a byte order mark or zero bytes show, if they show any."""
    return None if (codec := codec_of(head)) == "utf-8" else codec


def head_of(data: bytes) -> str:
    """Return the start of the data, decoded just well enough to show the marks of a format."""
    return data[:HEAD_BYTES].decode(evident_codec(data) or "latin-1", "ignore")


def decode_chunks(chunks: Iterable[bytes], codec: str | None) -> Iterator[str]:
    """Decode a stream strictly by `codec`, or with none as UTF-8 that may have stray bytes in it."""
    is_lenient = codec in (None, "utf-8-sig")
    try:
        yield from codecs.iterdecode(chunks, codec or "utf-8-sig", STRAY_BYTES if is_lenient else "strict")
    except UnicodeError:
        raise FeedError("bad_encoding", f"the bytes are not valid {codec}") from None
