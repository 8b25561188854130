"""Holds annotated notes, whatever format they came in."""

from dataclasses import dataclass

from notesieve.consumer.results import Attribute, Entity, Result
from notesieve.shared.events import Note


@dataclass(frozen=True, order=True)
class Mention:
    """A mention is the note's `text[start:end]`, counted in code points."""

    start: int
    end: int
    label: str
    assertion: str | None = None  # None where the corpus doesn't say
    attributes: tuple[Attribute, ...] | None = None  # likewise
    means: str | None = None  # the generic name, gene symbol or expansion that it stands for
    codes: tuple[str, ...] = ()  # the ids of its concepts, as the corpus spells them


@dataclass(frozen=True)
class AnnotatedNote:
    note_id: str
    source: str
    text: str
    mentions: tuple[Mention, ...]  # in order, and never overlapping
    lookalikes: tuple[Mention, ...] = ()  # spans that only resemble their label

    def as_note(self) -> Note:
        return Note.model_construct(note_id=self.note_id, text=self.text)

    def as_result(self) -> Result:
        """Returns the result of a model that makes no mistakes. Annotators are fitted and scored on this."""
        entities = tuple(Entity.given(self.text, each.start, each.end, each.label) for each in self.mentions)
        return Result(self.as_note(), entities, tokens=0)
