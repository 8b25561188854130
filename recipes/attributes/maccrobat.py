"""Reads the doses and the test values that people linked to their drugs and tests in MACCROBAT's case reports."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from notesieve.consumer.annotators.attributes.lexicon import Lexicon
from notesieve.consumer.annotators.attributes.tokens import plain_spaces
from notesieve.consumer.annotators.words import folded
from notesieve.consumer.results import Attribute
from notesieve.corpora import AnnotatedNote, Mention

# For each type of theirs: our label, the type that modifies it, and our name for that.
_TYPES = {"Medication": ("medication", "Dosage", "dose"), "Diagnostic_procedure": ("test", "Lab_value", "value")}
_SPAN = re.compile(r"^(T\d+)\t(\w+) (\d+) (\d+)\t", re.MULTILINE)
_EVENT = re.compile(r"^(E\d+)\t\w+:(T\d+)", re.MULTILINE)
_MODIFIES = re.compile(r"^R\d+\tMODIFY Arg1:(\w+) Arg2:(\w+)", re.MULTILINE)
# Their values include words such as "elevated", and their doses bare schedules such as "twice daily".
_FIGURE = re.compile(r"(?<![A-Za-z\d])\d")


def read_relations(folder: Path) -> list[AnnotatedNote]:
    """Each attribute is a span of theirs that holds a figure, such as `500 mg twice daily`."""
    return [_note(path) for path in sorted(folder.glob("*.ann"))]


def _note(path: Path) -> AnnotatedNote:
    text, labels = path.with_suffix(".txt").read_bytes().decode(), path.read_text(encoding="utf-8")
    spans = {key: (kind, int(start), int(end)) for key, kind, start, end in _SPAN.findall(labels)}
    span_of = dict(_EVENT.findall(labels))
    modifiers = defaultdict(list)
    for modifier, head in _MODIFIES.findall(labels):
        if span := spans.get(span_of.get(modifier, modifier)):
            modifiers[span_of.get(head, head)].append(span)
    mentions: list[Mention] = []
    for key, (kind, start, end) in sorted(spans.items(), key=lambda item: item[1][1:]):
        if kind in _TYPES and (not mentions or mentions[-1].end <= start):
            label, wanted, name = _TYPES[kind]
            attributes = tuple(
                Attribute(name, text[first:last], first, last)
                for its_kind, first, last in modifiers[key]
                if its_kind == wanted and _FIGURE.search(text[first:last])
            )
            mentions.append(Mention(start, end, label, attributes=attributes))
    return AnnotatedNote(path.stem, "maccrobat", text, tuple(mentions))


def with_bare_quantities(note: AnnotatedNote, lexicon: Lexicon) -> AnnotatedNote:
    """The note with each attribute cut down to its first quantity, which is how we write one."""

    def quantities(mention: Mention) -> Iterator[Attribute]:
        for each in mention.attributes or ():
            tokens = lexicon.scanner.finditer(lower, each.start or 0, each.end or 0)
            if found := next((token for token in tokens if token.lastgroup in ("quantity", "score")), None):
                yield Attribute(each.name, found[0].strip())

    lower = plain_spaces(folded(note.text))
    return replace(note, mentions=tuple(replace(each, attributes=tuple(quantities(each))) for each in note.mentions))
