"""Reads the cells of an Excel workbook, as text."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape

from notesieve.shared.feeds.documents.office import opened
from notesieve.shared.feeds.limits import MAX_EXPANDED_BYTES, check_items, check_length, too_large

Sheet = list[list[str]]  # its rows from the first, with the empty ones

_EXACT_DIGITS = 15  # Excel has rounded any number with more


def read_sheets(data: bytes) -> list[Sheet]:
    """Return the visible sheets. A formula gives the value that was saved with it."""
    with opened(data, "Excel file") as stream:
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        sheets: list[Sheet] = []
        cells = characters = 0
        for worksheet in workbook.worksheets:
            if worksheet.sheet_state != "visible":
                continue
            sheets.append([])
            for row in _rows(worksheet):
                # Cells can be far apart and share one long text, so the file's size bounds neither count.
                check_items("the Excel file", cells := cells + 1 + len(row))
                sheets[-1].append([])
                for text in map(_text, row):
                    if (characters := characters + len(text)) > MAX_EXPANDED_BYTES:
                        raise too_large("the text of the Excel file", MAX_EXPANDED_BYTES)
                    sheets[-1][-1].append(text)
        return sheets


def excel_text(data: bytes) -> str:
    """Return a workbook as one text, laid out like any other table."""
    rows = [row for sheet in read_sheets(data) for row in sheet if any(map(str.strip, row))]
    check_length(sum(len(cell) + 1 for row in rows for cell in row))
    return "\n\n".join(map("\t".join, rows))


def _rows(worksheet: Any) -> Iterator[tuple[Any, ...]]:
    worksheet.reset_dimensions()  # some programs state too small a size, and openpyxl would stop there
    yield from worksheet.iter_rows()


def _text(cell: Any) -> str:
    match cell.value:
        case None:
            return ""
        case str(text):
            return unescape(text)  # Excel writes a carriage return as `_x000D_`
        case datetime() as moment if moment.time() == time():
            return moment.date().isoformat()
        case int(number) | float(number) if not isinstance(number, bool):
            return _number(number, cell.number_format or "")
    return str(cell.value)


def _number(number: float, shape: str) -> str:
    if shape.endswith("%"):
        return f"{number * 100:g}%"
    digits = f"{number:.{_EXACT_DIGITS}G}"
    return digits.zfill(len(shape)) if set(shape) == {"0"} else digits  # as ids with leading zeros are kept
