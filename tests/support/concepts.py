"""Links the spans that a test marks as `[text|label]`."""

import re

from notesieve.consumer.annotators.concepts import Concepts
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import load_rules
from notesieve.consumer.results import Entity, Result
from notesieve.shared.events import Note

_MARK = re.compile(r"\[([^\[\]|]+)\|([\w -]+)\]")
_RULES = load_rules(None)


def marked(note: str) -> Result:
    text, spans = "", []
    for before, name, label in zip(*[iter([*_MARK.split(note), "", ""])] * 3, strict=True):
        text += before
        if name:
            spans.append((len(text), len(text) + len(name), label))
        text += name
    entities = tuple(Entity.given(text, *span) for span in spans)
    return Result(Note.model_construct(note_id="n", text=text), entities, tokens=0)


def annotated(concepts: Concepts, result: Result) -> tuple[Entity, ...]:
    return concepts.annotate(Document.of(result.note.text, result.entities, _RULES), result).entities


def last(concepts: Concepts, note: str, system: str, field: str = "code") -> list[str]:
    """The codes or names that the note's last span gets in one system."""
    found = annotated(concepts, marked(note))[-1].concepts
    return sorted(getattr(each, field) for each in found if each.system == system)
