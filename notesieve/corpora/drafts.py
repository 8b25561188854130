"""A draft is a note as its file gives it, with offsets that may have to be counted again to fit its text."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from notesieve.consumer.results import Attribute


@dataclass(frozen=True)
class DraftSpan:
    pieces: tuple[tuple[int, int], ...]  # start and end; several where the span is discontinuous
    label: str
    place: str  # file and line
    quote: str | None = None  # what the file says that the span reads
    assertion: str | None = None
    attributes: tuple[Attribute, ...] | None = None
    means: str | None = None
    codes: tuple[str, ...] = ()


@dataclass(frozen=True)
class CorpusDraft:
    note_id: str
    source: str
    text: str
    spans: Sequence[DraftSpan]
    lookalikes: Sequence[DraftSpan] = ()


_Width = Callable[[str], int]

# Annotation tools count code points, UTF-16 units or bytes, and git and editors rewrite line ends after annotation.
# For each other way to count: the offset of the first character, and the width of any character.
_COUNTINGS: tuple[tuple[int, _Width], ...] = (
    (0, lambda character: int(character != "\r")),
    (0, lambda character: 2 if character == "\n" else 1),
    (0, lambda character: 2 if ord(character) > 0xFFFF else 1),
    (0, lambda character: len(character.encode())),
    (1, len),  # the byte order mark was counted
)


def is_aligned(span: DraftSpan, text: str) -> bool:
    """Returns whether the span lies in the text and reads as quoted, but for spaces and punctuation."""
    if not all(0 <= start < end <= len(text) for start, end in span.pieces):
        return False
    found = "".join(text[start:end] for start, end in span.pieces)
    return not found.isspace() and (span.quote in (None, found) or _letters(found) == _letters(span.quote or ""))


def in_code_points(spans: Sequence[DraftSpan], text: str) -> Sequence[DraftSpan]:
    """Returns the spans under the counting that fits most of the note's quotes, which in a tie is the given one.

    A tool may keep pre-filled spans as they came and count new ones in its own way. So a span that doesn't fit under
    that counting is tried under the others.
    """

    def fits(span: DraftSpan) -> bool:
        return span.quote is not None and is_aligned(span, text)

    if all(span.quote is None or fits(span) for span in spans):
        return spans
    countings = [spans, *(_recounted(spans, text, first, width) for first, width in _COUNTINGS)]
    countings.sort(key=lambda counted: -sum(map(fits, counted)))
    return [next(filter(fits, readings), readings[0]) for readings in zip(*countings, strict=True)]


def _recounted(spans: Sequence[DraftSpan], text: str, first: int, width: _Width) -> list[DraftSpan]:
    index: dict[int, int] = {}
    for position, offset in enumerate(accumulate(map(width, text), initial=first)):
        index.setdefault(offset, position)
    return [
        replace(span, pieces=tuple((index.get(start, -1), index.get(end, -1)) for start, end in span.pieces))
        for span in spans
    ]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFD", text)))
