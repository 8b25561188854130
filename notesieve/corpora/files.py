"""What every format's reader needs: a file's text, and errors that name a place in it."""

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from notesieve.shared.errors import CorpusError
from notesieve.shared.text import decode

Model = TypeVar("Model", bound=BaseModel)

# A sample's folder holds these, which are no part of the corpus that it becomes.
DRAWN_FILE = "drawn.json"
INSTRUCTIONS_FILE = "instructions.html"
CONFIGURATION_FILE = "config.xml"

_GZIP_MAGIC = b"\x1f\x8b"
# Not str.splitlines, which also breaks at form feeds and other characters that a note can hold.
_LINE_END = re.compile(r"\r\n|\r|\n")


def read_text(path: Path) -> str:
    """Returns the text without its byte order mark. Line ends stay as they are, because offsets count them."""
    try:
        data = path.read_bytes()
        text = decode(gzip.decompress(data) if data.startswith(_GZIP_MAGIC) else data)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise CorpusError(f"{path}: the gzip data is damaged or cut short") from None
    except OSError as error:
        raise CorpusError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise CorpusError(f"{path}: not text in UTF-8, Windows-1252, UTF-16 or UTF-32. If it is an archive, unpack it")
    return text


def placed_lines(path: Path, text: str) -> Iterator[tuple[str, str]]:
    """Yields each line after its place, which is how errors and reports name it."""
    for number, line in enumerate(_LINE_END.split(text), 1):
        yield f"{path}:{number}", line.lstrip("\ufeff")  # files joined with `cat` keep their marks


def validated(model: type[Model], fields: object, place: str) -> Model:
    """The error names the first field at fault, and holds none of its content."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors()[0]
        field = ".".join(map(str, problem["loc"]))
        cause = "should be a JSON object" if problem["type"] == "model_type" else problem["msg"]
        raise CorpusError(f"{place}: {field}: {cause}") from None


def corpus_name(path: Path) -> str:
    """Returns the source of the file's notes, for those that name none."""
    return Path(path.name.removesuffix(".gz")).stem
