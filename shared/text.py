"""This is the one place where bytes become text."""

import codecs
import io
import json
import re
from pathlib import Path
from typing import IO, cast

from notesieve.shared.errors import ConfigError

STRAY_BYTES = "notesieve-stray-bytes"  # for `errors=`, wherever a stream is decoded

# Senders name the first three whatever they send, and the rest are codecs that no document is written in.
_UNTRUSTED = {None, "ascii", "iso8859-1", "cp1252", "utf-8"}
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "charmap", "utf-7"}
# After a stray byte, `×½` and `ß“` are more of the same, although each pair is also valid UTF-8.
_SAME_RUN = re.compile(rb"[\0-\xbf\xd7\xdf]*")


def decode(data: bytes, charset: str | None = None) -> str:
    """Return the text of UTF-8, UTF-16, UTF-32, Windows-1252 or the declared `charset`. It never raises."""
    return data.decode(codec_of(data, charset), STRAY_BYTES)


def text_lines(stream: IO[bytes] | io.BufferedIOBase) -> io.TextIOWrapper:
    """Return a stream's lines, decoded as by `decode` and with their own line ends."""
    buffered = io.BufferedReader(cast(io.RawIOBase, stream))  # any stream with `readinto` will do
    return io.TextIOWrapper(buffered, codec_of(buffered.peek(4)[:4]), STRAY_BYTES, newline="")


def read_text(path: Path, role: str) -> str:
    """Return the text of a file that a setting names. The error calls it `role`, as the setting may hold a secret."""
    try:
        return decode(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"can't read {role}: {error.strerror}") from None


def codec_of(head: bytes, charset: str | None = None) -> str:
    """Return the codec for bytes that start with `head`. What they show counts for more than what is declared."""
    shown = json.detect_encoding(head)
    declared = codec_named(charset or "")
    # Tools that save a file again as UTF-8 leave its declaration of UTF-16 alone.
    is_stale = str(declared).startswith(("utf-16", "utf-32")) and 0 not in head
    return shown if shown != "utf-8" or declared in _UNTRUSTED or is_stale else str(declared)


def codec_named(charset: str) -> str | None:
    """Return Python's name for a charset, or None if it knows none such."""
    try:
        codec = codecs.lookup(charset.strip().strip("\"'")).name
        if codec in _NOT_CHARSETS:
            return None
        b"    ".decode(codec, "ignore")  # refuses the codecs that aren't for text, such as zlib
    except (LookupError, ValueError):
        return None
    return codec


def _read_stray_bytes(error: UnicodeError) -> tuple[str, int]:
    """Bytes that aren't UTF-8 are Windows-1252. In any other charset, a bad byte costs one character."""
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding == "utf-8" and (run := _SAME_RUN.match(error.object, error.end)):
        return error.object[error.start : run.end()].decode("cp1252", "replace"), run.end()
    return "\N{REPLACEMENT CHARACTER}", error.end


codecs.register_error(STRAY_BYTES, _read_stray_bytes)
