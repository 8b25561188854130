"""Reads a list that a site keeps in a spreadsheet."""

import csv
import io
from collections.abc import Collection, Iterator
from itertools import islice, product
from pathlib import Path

from notesieve.shared.errors import ConfigError
from notesieve.shared.text import decode

_DELIMITERS = ",;\t|"
_HEADER_WITHIN_LINES = 20


def read_rows(path: Path, required: Collection[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place, and its cells by the lower-case name of their column. Empty rows are passed over."""
    try:
        lines = io.StringIO(decode(path.read_bytes()), newline="").readlines()
    except OSError as error:
        raise ConfigError(f"can't read {path}: {error.strerror}") from None
    rows = csv.reader(())
    try:
        header_line, delimiter, names = _header(path, lines, required)
        rows = csv.reader(lines[header_line:], delimiter=delimiter, skipinitialspace=True, strict=True)
        for row in rows:
            place, cells = f"{path}:{header_line + rows.line_num}", [cell.strip() for cell in row]
            if any(cells[len(names) :]):
                raise ConfigError(f"{place}: the row has more cells than the header; put quotes round a {delimiter!r}")
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield place, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
    except csv.Error as error:
        raise ConfigError(f"{path} is not CSV, {rows.line_num} lines below its header: {error}") from None


def _header(path: Path, lines: list[str], required: Collection[str]) -> tuple[int, str, list[str]]:
    """The header's line, its delimiter and its names. A title may stand above it."""
    for (number, line), delimiter in product(enumerate(islice(lines, _HEADER_WITHIN_LINES), 1), _DELIMITERS):
        names = [name.strip().lower() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
        if set(required) <= set(names):
            return number, delimiter, names
    raise ConfigError(f"{path} needs a header with the columns {', '.join(required)}")
