"""Undo base64 and compression, within the limit on what an attachment expands to."""

import binascii
import re
import zlib

from notesieve.shared.feeds.limits import MAX_EXPANDED_BYTES, too_large
from notesieve.shared.feeds.outcomes import FeedError

_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def from_base64(text: str) -> bytes:
    """Allows line breaks, the URL-safe alphabet, no padding, and pieces that were each padded before being joined."""
    data = text.encode(errors="replace").translate(_URL_SAFE, delete=b" \t\r\n")
    pieces = (piece[0] for piece in re.finditer(rb"[^=]+", data))
    try:
        return b"".join(binascii.a2b_base64(piece + b"=" * (-len(piece) % 4), strict_mode=True) for piece in pieces)
    except binascii.Error:
        raise FeedError("bad_attachment", "the attachment is not valid base64") from None


def inflate(data: bytes) -> bytes:
    """Undo gzip, zlib or bare deflate."""
    for window in (32 + zlib.MAX_WBITS, -zlib.MAX_WBITS):
        inflater = zlib.decompressobj(window)
        try:
            inflated = inflater.decompress(data, MAX_EXPANDED_BYTES + 1)
        except zlib.error:
            continue
        if len(inflated) > MAX_EXPANDED_BYTES:
            raise too_large("the attachment, once inflated,", MAX_EXPANDED_BYTES)
        if inflater.eof:
            return inflated
    raise FeedError("bad_attachment", "the attachment's compressed data is damaged")
