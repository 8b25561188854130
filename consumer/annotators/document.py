"""Holds a note as every annotator reads it. Its sentences and sections are worked out once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from notesieve.consumer.annotators.layout import Sentence, Span, cut, is_item, lead_after
from notesieve.consumer.annotators.rules import Rules
from notesieve.consumer.annotators.section.flattened import with_line_ends
from notesieve.consumer.annotators.section.headings import Headings
from notesieve.consumer.annotators.section.outline import Outline
from notesieve.consumer.annotators.words import folded
from notesieve.consumer.results import Entity


@dataclass(frozen=True)
class Document:
    text: str
    lower: str  # every character still in its place, and with the line ends that an export had lost
    sentences: Sequence[Sentence]  # those that hold entities, in order
    sentence_of: Sequence[Sentence]  # for each entity

    @classmethod
    def of(cls, text: str, entities: Sequence[Entity], rules: Rules) -> Self:
        lined = with_line_ends(text, rules.headings)
        lower = folded(lined)
        spans = [(entity.start, entity.end, entity.label) for entity in entities]
        found = list(_sentences(lined, lower, spans, rules.headings))
        return cls(text, lower, found, [sentence for sentence in found for _ in sentence.spans])


def _sentences(text: str, lower: str, spans: Sequence[Span], headings: Headings) -> Iterator[Sentence]:
    """Yields the sentences that hold spans, each less its heading. Together they hold every span, in order."""
    outline = Outline(headings, text, lower)
    lead = ""
    for sentence in cut(text, lower, spans, headings.opens):
        start = outline.follow(sentence)
        has_heading = start > sentence.start
        if lead and (has_heading or (sentence.line_ends_before and not is_item(text, sentence))):
            lead = ""
        if sentence.spans:
            yield Sentence(start, sentence.end, sentence.spans, outline.section, lead)
        lead = lead_after(text, lower, sentence._replace(start=start) if has_heading else sentence, lead)
