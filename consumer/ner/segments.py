"""Cuts a note into segments of a few sentences.

Whether a break becomes a cut depends only on the text near it. An insertion earlier in a note therefore leaves the
later segments as they were, and copied text meets the segment cache again.
"""

import re
import zlib
from itertools import pairwise

from notesieve.consumer.ner.characters import with_line_ends

# Of the breaks within this many characters of each other, only the best is cut.
_REACH = 110

# A sentence's last mark with the space after it, or a line end. Opening with one class makes the search much faster.
_BREAK = re.compile(r"[.!?\n\r\f\v\u2028\u2029](?:\s+|(?<![.!?]))")
_BLANK_LINE = re.compile(r"\n[^\n]*\n|\r[^\r]*\r")
_PARAGRAPH = 4


def split(text: str, salt: int = 0) -> list[tuple[int, int]]:
    """The (start, end) of each segment, with no white space at its edges.

    Another `salt` picks other breaks, which gives training new contexts in every epoch.
    """
    text = with_line_ends(text)
    breaks = [
        (found.end(), (strength, _tie_breaker(text, found.end(), salt)))
        for found in _BREAK.finditer(text)
        if (strength := _strength(text, found))
    ]
    cuts = [0, *(at for i, (at, rank) in enumerate(breaks) if rank[0] == _PARAGRAPH or _is_best(breaks, i)), len(text)]
    segments = []
    for start, end in pairwise(cuts):
        piece = text[start:end]
        if length := len(piece.strip()):
            first = end - len(piece.lstrip())
            segments.append((first, first + length))
    return segments


def _strength(text: str, found: re.Match[str]) -> int:
    """How surely no entity, and little context, crosses this break. 0 is no break at all."""
    gap, after = found.group(), text[found.end() : found.end() + 2]
    before = text[max(found.start() - 3, 0) : found.start()]
    if after[:1].islower():  # a wrapped line, an abbreviation, or a stray full stop from OCR
        return 0
    if gap[0] not in ".!?":
        return 0 if before.rstrip().endswith((":", ",", "-")) else 1
    if _BLANK_LINE.search(gap):
        return _PARAGRAPH
    if "\n" in gap or "\r" in gap:
        return 3
    # In capitals, a full stop inside a name looks just like the end of a sentence.
    return 2 if after.istitle() and not before.istitle() else 1


def _tie_breaker(text: str, at: int, salt: int) -> int:
    return zlib.crc32(text[at : at + 16].encode(), salt)


def _is_best(breaks: list[tuple[int, tuple[int, int]]], index: int) -> bool:
    at, rank = breaks[index]
    for step in (-1, 1):
        other = index + step
        while 0 <= other < len(breaks) and abs(breaks[other][0] - at) < _REACH:
            if breaks[other][1] >= rank:
                return False
            other += step
    return True
