"""The text of a corpus file, however it was saved."""

import codecs
import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from notesieve.shared.errors import CorpusError

_GZIP_MAGIC = b"\x1f\x8b"
_WIDE_ENCODINGS = (  # UTF-32 comes first, since its little-endian mark begins with UTF-16's
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)
# Not str.splitlines, which also breaks at form feeds and other characters that a note can hold.
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_text(path: Path) -> str:
    """Without a byte order mark, and with line ends as they are, because offsets count them."""
    try:
        data = path.read_bytes()
        text = _decode(gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CorpusError(f"{path}: the gzip data is damaged or cut short") from None
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        text = None
    if text is None or "\0" in text:
        raise CorpusError(f"{path}: not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark")
    return text


def placed_lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    """Each line after its place, which is how errors and reports name it."""
    for number, line in enumerate(_LINE_END.split(text), 1):
        yield f"{path}:{number}", line.lstrip("\ufeff")  # files joined with `cat` keep their marks


def corpus_name(path: Path) -> str:
    """The source of notes that name none."""
    return Path(path.name.removesuffix(".gz")).stem


def _decode(data: bytes) -> str:
    for marks, encoding in _WIDE_ENCODINGS:
        if data.startswith(marks):
            return data.decode(encoding)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")
