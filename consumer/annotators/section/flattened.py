"""Puts back the line ends that an export has lost. Every character stays in its place."""

import re

from notesieve.consumer.annotators.layout import LINE_END
from notesieve.consumer.annotators.section.headings import Headings
from notesieve.consumer.ner import characters

_COLON = re.compile(r":(?!\d)")
# A capital that follows a gap, or a word's end and one space. "CT A/P:" is no heading, so A and P need the gap.
_OPENING = re.compile(r"(?<=\s\s)[A-Z]|(?<=\t)[A-Z]|(?<=[\w,;)%] )(?!A ?[/&+] ?P)[A-Z]")
_NOT_IN_HEADING = re.compile(r".*(?:[^\w /&'-]|  )", re.DOTALL)
_LINE_SO_FAR = re.compile(r"(?<![^\n\r])[ \t]*+(?:[^\s:]++ ?)*+\Z")
_LONGEST_HEADING = 36  # characters


def with_line_ends(text: str, headings: Headings) -> str:
    """Returns the text with a line end for each written-out one, and before each heading in the middle of a line."""
    if "\\" in text and not LINE_END.search(text.strip()):
        text = characters.with_line_ends(text)
    pieces, done = [], 0
    for colon in _COLON.finditer(text):
        if (start := _heading_before(text, colon.start(), headings)) is not None:
            pieces.append(text[done : start - 1])
            done = start
    return "\n".join([*pieces, text[done:]])


def _heading_before(text: str, colon: int, headings: Headings) -> int | None:
    first = max(colon - _LONGEST_HEADING, 0)
    if other := _NOT_IN_HEADING.match(text, first, colon):
        first = other.end()
    for opening in _OPENING.finditer(text, first, colon):
        if headings.is_unmistakable(text[opening.start() : colon]):
            return None if _ends_longer_heading(text, colon, headings) else opening.start()
    return None


def _ends_longer_heading(text: str, colon: int, headings: Headings) -> bool:
    """Returns whether the line up to this colon is one heading already, with more words or only indented."""
    line = _LINE_SO_FAR.search(text, max(colon - 2 * _LONGEST_HEADING, 0), colon)
    return line is not None and headings.opens(text, line.start(), colon + 1)
