"""Annotated notes, whatever format they came in."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Mention:
    """`text[start:end]`, in code points."""

    start: int
    end: int
    label: str
    assertion: str | None = None  # None where the corpus doesn't say


@dataclass(frozen=True)
class AnnotatedNote:
    note_id: str
    source: str
    text: str
    mentions: tuple[Mention, ...]  # in order, and never overlapping
    lookalikes: tuple[Mention, ...] = ()  # spans that only resemble their label
