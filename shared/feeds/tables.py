"""Reads notes from CSV, its kin and Excel's sheets, under a header that may stand below a title."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from notesieve.shared.csv_rows import HEADER_LINES, splittings
from notesieve.shared.feeds.columns import ReadOptions, find_columns, fold, note_from_row
from notesieve.shared.feeds.limits import MAX_RECORD_BYTES, too_large
from notesieve.shared.feeds.lines import split_lines
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Skipped, Unreadable, at_line

_Line = tuple[int, str | None]


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    names: list[str]
    columns: dict[str, str]
    delimiter: str = ","
    padded: bool = False  # with a space after each delimiter


def find_header(head: str, options: ReadOptions, within_lines: int) -> Header | None:
    """Returns the first line that names an id column and a text column."""
    for number, line in enumerate(islice(io.StringIO(head, newline=""), within_lines), 1):
        for delimiter, names in splittings(line):
            if header := _as_header(number, names, options):
                return replace(header, delimiter=delimiter, padded=f"{delimiter} " in line)
    return None


def _as_header(number: int, names: list[str], options: ReadOptions) -> Header | None:
    columns = find_columns(names, options)
    return Header(number, names, columns) if "note_id" in columns and "text" in columns else None


def no_header(options: ReadOptions) -> FeedError:
    return FeedError(
        "invalid_table",
        f"no header names both columns {options.id_column or 'note_id'!r} and {options.text_column or 'text'!r}; "
        "name yours with --id-column and --text-column",
    )


def read_workbook(sheets: list[list[list[str]]], options: ReadOptions) -> Iterator[Outcome]:
    """Read each sheet that has a header. Any other, such as a cover or a legend, is counted and passed over."""
    sheets = [rows for rows in sheets if any(map(any, rows))]
    headers = [_sheet_header(rows, options) for rows in sheets]
    if sheets and not any(headers):
        raise no_header(options)
    for rows, header in zip(sheets, headers, strict=True):
        if header is None:
            yield Skipped("other_type")
            continue
        _check_names(header)
        blank = dict.fromkeys(header.columns.values(), "")  # a sheet stores no empty cells at the end of a row
        for number, cells in enumerate(rows[header.line :], header.line + 1):
            if not _is_filler(cells, header):
                row = blank | dict(zip(header.names, cells, strict=False))
                yield at_line(note_from_row(row, header.columns, options), number)


def _sheet_header(rows: list[list[str]], options: ReadOptions) -> Header | None:
    headers = (_as_header(number, names, options) for number, names in enumerate(rows[:HEADER_LINES], 1))
    return next(filter(None, headers), None)


def _check_names(header: Header) -> None:
    if any(header.names.count(name) > 1 for name in header.columns.values()):
        raise FeedError("invalid_table", "the header names one of a note's columns twice; rename one")


def read_table(header: Header, chunks: Iterable[str], options: ReadOptions) -> Iterator[Outcome]:
    _check_names(header)
    lines = islice(enumerate(split_lines(chunks), 1), header.line, None)
    adrift = False  # after a broken row, whose text may run on over lines that could pass for rows
    for number, cells in _rows(lines, header):
        if isinstance(cells, FeedError):
            adrift = True
            yield at_line(cells.outcome(), number)
        elif not _is_filler(cells, header):
            outcome = _read_row(cells, header, options)
            if adrift := adrift and not _is_plainly_a_row(cells, header):
                outcome = Unreadable("invalid_table", "the line seems to belong to the broken row above")
            yield at_line(outcome, number)


def _is_filler(cells: list[str], header: Header) -> bool:
    """Returns whether this is an empty row, a Markdown fence, or the header again where files were joined."""
    is_header = all(fold(cell) == fold(name) for cell, name in zip(cells, header.names, strict=False))
    return is_header or not any(map(str.strip, cells)) or cells == ["```"]


def _is_plainly_a_row(cells: list[str], header: Header) -> bool:
    if len(cells) != len(header.names) or sum(cell.count('"') for cell in cells) % 2:
        return False
    words = cells[header.names.index(header.columns["note_id"])].split()
    return len(words) < 2 or any(map(str.isdigit, words[0]))


def _read_row(cells: list[str], header: Header, options: ReadOptions) -> Outcome:
    width = len(header.names)
    if any(map(str.strip, cells[width:])):
        hint = "put quotes round a text that holds the delimiter"
        return Unreadable("invalid_table", f"the row has {len(cells)} cells and the header {width}; {hint}")
    return note_from_row(dict(zip(header.names, cells, strict=False)), header.columns, options)


def _rows(lines: Iterator[_Line], header: Header) -> Iterator[tuple[int, list[str] | FeedError]]:
    """Yields each row with its first line's number.

    A quote left open costs its own line, and not the rows it swallows.
    """
    csv.field_size_limit(MAX_RECORD_BYTES)
    again: list[_Line] = []  # a stack of lines to read once more
    taken: list[_Line] = []

    def take() -> Iterator[str]:
        size = 0
        for entry in chain(iter(lambda: again.pop() if again else None, None), lines):
            taken.append(entry)
            if entry[1] is None or (size := size + len(entry[1])) > MAX_RECORD_BYTES:
                raise csv.Error
            yield entry[1]

    reread_to = 0
    while True:
        taken.clear()
        try:
            cells = next(csv.reader(take(), delimiter=header.delimiter, skipinitialspace=header.padded, strict=True))
        except StopIteration:
            return
        except csv.Error:
            number, line = taken[0]
            yield number, _broken_row(line, header)
            if number < reread_to and len(taken) > 1:  # no line is read more than twice, which keeps this linear
                yield taken[1][0], FeedError("invalid_table", f"the open quote also takes in up to line {taken[-1][0]}")
            elif len(taken) > 1:
                reread_to = taken[-1][0]
                again.extend(reversed(taken[1:]))
        else:
            yield taken[0][0], cells


def _broken_row(line: str | None, header: Header) -> list[str] | FeedError:
    if line is None:
        return too_large("the row")
    if header.delimiter == "\t" and line.count("\t") == len(header.names) - 1 and line.count('"') % 2 == 0:
        return line.rstrip("\r\n").split("\t")  # a database's export, in which a quote is only a quote
    return FeedError("invalid_table", 'a quote is not closed, or one inside a text is not doubled as ""')
