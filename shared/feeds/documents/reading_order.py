"""Put the words of a page in the order in which a person reads them.

Text that stands side by side is either a table, read across, or columns of prose, read down. The two have the same
shape, so the words decide. Layout libraries go by shape alone, and part `ER` from its `Positive`.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

_GUTTER = 1.0  # the least gap between cells, in heights of the text
_BLANK = 3.0  # a step down the page of this many heights ends a table or a set of columns
_SENTENCE_WORDS = 6
_MOST_COLUMNS = 4  # of prose
_UNFINISHED = re.compile(r"(,|\b(an?|the|of|in|on|to|for|with|without|and|or|but|is|are|was|were|has))$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    left: float
    right: float
    middle: float  # measured up the page
    height: float
    ends_in_space: bool = False


_Row = list[Word]  # the cells on one line, from the left, each with its words joined into one
_Span = tuple[float, float]


def page_text(words: Iterable[Word]) -> str:
    rows = [_cells(line) for line in _lines(words)]
    steps = [above[0].middle - below[0].middle for above, below in pairwise(rows)]
    return _text(rows, median_low(steps or [0]), _MOST_COLUMNS)


def _lines(words: Iterable[Word]) -> Iterator[list[Word]]:
    line: list[Word] = []
    for word in sorted(words, key=lambda word: -word.middle):
        # The second test keeps columns that are out of step from chaining one line to the next.
        if line and (
            line[-1].middle - word.middle > 0.5 * min(word.height, line[-1].height)
            or line[0].middle - word.middle > 0.8 * max(word.height, line[0].height)
        ):
            yield line
            line = []
        line.append(word)
    if line:
        yield line


def _cells(line: list[Word]) -> _Row:
    first, *rest = sorted(line, key=lambda word: word.left)
    cells = [[first]]
    for word in rest:
        before = cells[-1][-1]
        # In a typewriter's font, the two spaces after a full stop are wider than the text is high.
        two_spaces = min(2.1 * (word.right - word.left) / len(word.text), 1.3 * word.height)
        if word.left - before.right > max(_GUTTER * word.height, two_spaces):
            cells.append([])
        cells[-1].append(word)
    return [_joined(cell) for cell in cells]


def _joined(words: list[Word]) -> Word:
    first = words[0]
    pieces = [first.text]
    for before, word in pairwise(words):
        is_glued = not before.ends_in_space and abs(word.left - before.right) < 0.1 * word.height
        pieces.append(word.text if is_glued else f" {word.text}")
    return Word("".join(pieces), first.left, max(word.right for word in words), first.middle, first.height)


def _text(rows: list[_Row], leading: float, splits_left: int) -> str:
    pieces = []
    above: Word | None = None
    was_split = False
    for band, spans in _bands(rows):
        top = band[0][0]
        if above:
            is_apart = above.middle - top.middle > max(1.4 * leading, 1.6 * top.height)
            pieces.append("\n\n" if is_apart or len(band[0]) > 1 or was_split else "\n")
        pieces.append(_band_text(band, [left for left, _ in spans[1:]], leading, splits_left))
        above, was_split = band[-1][0], len(spans) > 1
    return "".join(pieces)


def _bands(rows: list[_Row]) -> Iterator[tuple[list[_Row], list[_Span]]]:
    """Yield each run of rows that share gutters, with the spans across the page that its text covers."""
    band: list[_Row] = []
    spans: list[_Span] = []
    for row in rows:
        own = [(cell.left, cell.right) for cell in row]
        merged = _merged(spans + own)
        closes_gutter = len(merged) < 2 or (len(row) == 1 and len(merged) < len(spans))
        if band and (closes_gutter or band[-1][0].middle - row[0].middle > _BLANK * row[0].height):
            yield band, spans
            band, merged = [], own
        band.append(row)
        spans = merged
    if band:
        yield band, spans


def _merged(spans: list[_Span]) -> list[_Span]:
    merged: list[_Span] = []
    for left, right in sorted(spans):
        if merged and left <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(right, merged[-1][1])
        else:
            merged.append((left, right))
    return merged


def _band_text(band: list[_Row], edges: list[float], leading: float, splits_left: int) -> str:
    """`edges` are where the second and later columns start."""
    table = [_aligned(row, edges) for row in band]
    for index, edge in enumerate(edges[:_MOST_COLUMNS] if splits_left else [], 1):
        if _are_columns([row[index - 1] for row in table], [row[index] for row in table]):
            left = [cells for row in band if (cells := [cell for cell in row if cell.left < edge])]
            right = [cells for row in band if (cells := [cell for cell in row if cell.left >= edge])]
            return "\n\n".join(_text(side, leading, splits_left - 1) for side in (left, right))
    return "\n".join(map(_row_text, _unwrapped(table))).strip("\n")


def _unwrapped(table: list[list[str]]) -> list[list[str]]:
    """Join a wrapped cell's later lines to its first, so that a negation still reaches them."""
    rows = table[:1]
    for row in table[1:]:
        pairs = list(zip(rows[-1], row, strict=True))
        goes_on = (
            _UNFINISHED.search(above[-20:]) or (not row[0] and " " in above and cell[0].islower())
            for above, cell in pairs
            if cell
        )
        if not all(row) and all(goes_on):
            rows[-1] = [f"{above} {cell}".strip() for above, cell in pairs]
        else:
            rows.append(row)
    return rows


def _row_text(cells: list[str]) -> str:
    """As in HTML, a blank line parts rows. Further lines of the last cell go on as plain lines."""
    if not any(cells[:-1]):
        return cells[-1]
    return "\n" + "\t".join(cells if len(cells) > 2 else filter(None, cells))


def _aligned(row: _Row, edges: list[float]) -> list[str]:
    columns = [""] * (len(edges) + 1)
    for cell in row:
        index = bisect(edges, cell.left)
        columns[index] = f"{columns[index]} {cell.text}".lstrip()
    return columns


def _are_columns(left: list[str], right: list[str]) -> bool:
    """Tell prose from a table, given the text of each row on either side of a gutter."""
    left_lines, right_lines = [line for line in left if line], [line for line in right if line]
    labels = sum(line.endswith(":") for line in left_lines)
    if min(len(left_lines), len(right_lines)) < 2 or labels > len(left_lines) / 2:
        return False
    are_headed_lists = left_lines[0].endswith(":") and right_lines[0].endswith(":")
    are_sentences = _are_sentences(left_lines) and _are_sentences(right_lines)
    return are_headed_lists or are_sentences or _runs_on(left, right) or _runs_on(right, left)


def _are_sentences(lines: list[str]) -> bool:
    return sum(line.endswith(".") or len(line.split()) >= _SENTENCE_WORDS for line in lines) > len(lines) / 2


def _runs_on(side: list[str], other: list[str]) -> bool:
    """Tell whether reading across would often put the other side's text into the middle of a sentence."""
    has_stops = any(line.endswith(".") or ". " in line for line in side)
    filled = [index for index, line in enumerate(side) if line]
    crossed = [(side[above], side[below]) for above, below in pairwise(filled) if any(other[above + 1 : below + 1])]
    broken = sum(
        len(line.split()) > 2
        and (bool(_UNFINISHED.search(line)) or (has_stops and line[-1].isalnum() and following[0].islower()))
        for line, following in crossed
    )
    return broken > 0 and broken >= len(crossed) / 3
