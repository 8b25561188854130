"""Notes as a file gives them, before their spans are checked against the text and against each other."""

from collections.abc import Sequence
from dataclasses import dataclass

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
