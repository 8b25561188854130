"""Finds the replies in a row: a chosen box of several, a tick in a column, or a word such as "No" that stands alone."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from notesieve.consumer.annotators.assertion.forms.rows import Row

_CHOICES = re.compile(
    r"(?P<box_first>[xo]\|?[YNGU](?:[|,-]*[xo]\|?[YNGU])+|[xo][YNGU](?=[|,.(-]|\Z))"
    r"|[YNGU]:?\|?[xo](?:[|,-]*[YNGU]:?\|?[xo])+"
)
_ALONE = re.compile(
    r"(?<=[:?|-])[YNG](?=[|,.(-]|\Z|[Ew]{1,3}[:?][YNG])"  # "Fever: no", but not "Epilepsy: no recent events"
    r"|(?<=E)[YNG](?=[|,]|\Z)"
    r"|(?:\A|(?<=\A\|))[YNG](?=\|)"
)
_HEADER = re.compile(r"[^Exo]*[YF][|,]?[NGUF][^Exo]*|[^Exo]*[NGF][|,]?Y[^Exo]*")
_BOXES = re.compile(r"[xo](?:\|?[xo])*")
_CELL_END = re.compile(r"[\t|]")


class Reply(NamedTuple):
    first: int  # tokens of the row
    end: int
    letter: str


class Column(NamedTuple):
    letter: str
    cell: int
    middle: float  # in characters


def columns_of(row: Row) -> list[Column]:
    """Returns the columns to which a header gives a meaning: those of replies, and those that ask something else."""
    shape = row.shape
    has_replies = _HEADER.fullmatch(shape) and ("|" in shape or len(shape) <= 3)
    is_other_header = "|" in shape and not row.entities
    letters = "YNGUFq" if has_replies else "q" if is_other_header else ""
    return [Column(letter, *_place(row, at)) for at, letter in enumerate(shape) if letter in letters]


def replies(row: Row, columns: Sequence[Column]) -> list[Reply]:
    """Finds the replies in the order of the row."""
    found = [Reply(*choices.span(), _chosen(choices)) for choices in _CHOICES.finditer(row.shape)]
    if not found:
        found = list(_in_columns(row, [column for column in columns if column.letter != "q"]))
    taken = {at for reply in found for at in range(reply.first, reply.end)}
    other_cells = {column.cell for column in columns if column.letter == "q"}
    for alone in _ALONE.finditer(row.shape):
        if alone.start() not in taken and not (other_cells and _place(row, alone.start())[0] in other_cells):
            found.append(Reply(*alone.span(), alone[0]))
    return sorted(found)


def _chosen(choices: re.Match[str]) -> str:
    boxes, words = re.findall("[xo]", choices[0]), re.findall("[YNGU]", choices[0])
    if "x" in boxes:
        return str(words[boxes.index("x")])
    if choices.string[choices.end() :].lstrip("|").startswith("x"):
        return "Y"  # "[ ] None  [x] Mild"
    return "N" if words == ["Y"] else "U"


def _in_columns(row: Row, columns: Sequence[Column]) -> Iterator[Reply]:
    if not columns:
        return
    for run in _BOXES.finditer(row.shape):
        boxes = run[0].replace("|", "")
        if len(boxes) > 1 and len(columns) % len(boxes) == 0:
            ticked = [column.letter for box, column in zip(boxes, columns, strict=False) if box == "x"]
        elif "o" in boxes or (run.start() == 0 and row.shape[1:2] != "|"):
            continue  # a list of boxes, below the table
        else:
            ticked = [_column_at(row, at, columns) for at in range(*run.span()) if row.shape[at] == "x"]
        # What both the patient and a relative have is the patient's.
        yield Reply(*run.span(), "Y" if "Y" in ticked else next(iter(ticked), "U"))


def _column_at(row: Row, at: int, columns: Sequence[Column]) -> str:
    cell, middle = _place(row, at)
    if columns[-1].cell:
        return min(columns, key=lambda column: abs(column.cell - cell)).letter
    return min(columns, key=lambda column: abs(column.middle - middle)).letter


def _place(row: Row, at: int) -> tuple[int, float]:
    start, end = row.places[at]
    return len(_CELL_END.findall(row.text, 0, start)), (start + end) / 2
