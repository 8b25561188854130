"""Reads a list that a site keeps in a table, and knows what spreadsheets do to one."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from notesieve.shared.errors import ConfigError
from notesieve.shared.text import text_lines

HEADER_LINES = 30  # how far down a header may stand, below a title

_DELIMITERS = ",;\t|"
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d\d", re.IGNORECASE)


def is_rounded(cell: str) -> bool:
    """Return whether a long id or code has lost digits, as in `1.2E+15`. A spreadsheet keeps only 15."""
    return bool(_ROUNDED.fullmatch(cell))


def splittings(line: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each delimiter that the line holds, with the cells into which it splits the line."""
    for delimiter in _DELIMITERS:
        if delimiter in line:
            yield delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def read_rows(path: Path, required: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each row's place, and its cells by the lower-case name of their column. Empty rows are passed over."""
    try:
        with text_lines(path.open("rb")) as lines:
            yield from _rows(path, lines, required)
    except OSError as error:
        raise ConfigError(f"can't read {path}: {error.strerror}") from None


def _rows(path: Path, lines: Iterator[str], required: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    header_line, delimiter, names = _header(path, lines, required)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            place, cells = f"{path}:{header_line + rows.line_num}", [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise ConfigError(f"{place}: the row has more cells than the header; put quotes round a {delimiter!r}")
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield place, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise ConfigError(f"{path}:{header_line + rows.line_num}: the file is not CSV: {error}") from None


def _header(path: Path, lines: Iterator[str], required: Collection[str]) -> tuple[int, str, list[str]]:
    """Read up to the header, and return its line's number, its delimiter and its names."""
    for number, line in enumerate(islice(lines, HEADER_LINES), 1):
        for delimiter, cells in splittings(line[: csv.field_size_limit()]):
            names = [name.strip().lower() for name in cells]
            if set(required) <= set(names):
                return number, delimiter, names
    raise ConfigError(f"{path} needs a header with the columns {', '.join(required)}")
