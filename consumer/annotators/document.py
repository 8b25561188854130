"""A note as every annotator reads it. Its sentences and sections are worked out once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from notesieve.consumer.annotators.layout import Sentence, sentences
from notesieve.consumer.annotators.rules import Rules
from notesieve.consumer.annotators.words import folded
from notesieve.consumer.results import Entity


@dataclass(frozen=True)
class Document:
    text: str
    lower: str  # every character still in its place
    sentences: Sequence[Sentence]  # those that hold entities, in order
    sentence_of: Sequence[Sentence]  # for each entity

    @classmethod
    def of(cls, text: str, entities: Sequence[Entity], rules: Rules) -> Self:
        lower = folded(text)
        found = list(sentences(text, lower, [(each.start, each.end, each.label) for each in entities], rules))
        return cls(text, lower, found, [sentence for sentence in found for _ in sentence.spans])
