"""Bytes to text, when the sender may or may not have said how."""

import codecs
from collections.abc import Iterable, Iterator

from notesieve.shared.feeds.outcomes import FeedError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined", "charmap", "utf-7"}
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
AS_WINDOWS_1252 = "notesieve-windows-1252"  # a handler of decoding errors


def _windows_1252(data: bytes) -> str:
    return codecs.charmap_decode(data, "strict", _WINDOWS_1252)[0]


def _fall_back(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return _windows_1252(error.object[error.start : error.end]), error.end


codecs.register_error(AS_WINDOWS_1252, _fall_back)


def codec_named(name: str) -> str | None:
    """Python's name for a charset, or None if it knows none such."""
    try:
        codec = codecs.lookup(name.strip().strip("\"'")).name
        if codec in _NOT_CHARSETS:
            return None
        b"    ".decode(codec, "ignore")  # refuses the codecs that aren't for text, such as zlib
    except (LookupError, ValueError):
        return None
    return codec


def evident_codec(head: bytes) -> str | None:
    """The encoding that a byte order mark shows, or the zero bytes of mostly Latin UTF-16."""
    for mark, codec in _MARKS:
        if head.startswith(mark):
            return codec
    even, odd = head[0:64:2], head[1:64:2]
    for zeros, letters, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(zeros) > 1 and zeros.count(0) > 0.7 * len(zeros) and 0 not in letters:
            return codec
    return None


def decode_text(data: bytes, declared: str | None = None) -> str:
    """Decode by what the bytes show, else as declared, else as UTF-8, else as Windows-1252."""
    codec = evident_codec(data) or (codec_named(declared) if declared else None)
    if codec and codec.startswith(("utf-16", "utf-32")) and 0 not in data:
        codec = None  # saved again as UTF-8 by a tool that left the declaration alone
    if codec in (None, "ascii", "iso8859-1", "cp1252"):  # senders name these whatever they send
        try:
            return data.decode()
        except UnicodeDecodeError:
            return _windows_1252(data)
    return "".join(decode_chunks([data], None if codec == "utf-8" else codec))


def decode_chunks(chunks: Iterable[bytes], codec: str | None) -> Iterator[str]:
    """Decode a stream: strictly by `codec`, or with none as UTF-8, and as Windows-1252 wherever it isn't that."""
    lenient = codec in (None, "utf-8-sig")
    decoder = codecs.getincrementaldecoder("utf-8-sig" if lenient else str(codec))(
        AS_WINDOWS_1252 if lenient else "strict"
    )
    try:
        yield from map(decoder.decode, chunks)
        yield decoder.decode(b"", final=True)
    except UnicodeError:
        raise FeedError("bad_encoding", f"the bytes are not valid {codec}") from None
