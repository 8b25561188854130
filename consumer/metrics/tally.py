"""A tally is what results add to the metrics, in a form that is cheap to send from the process that made them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

from notesieve.consumer.metrics.feeds import feed_of
from notesieve.consumer.results import Entity, Result

_Series = tuple[str, str, str]


@dataclass(slots=True)
class Tally:
    probabilities: dict[_Series, list[float]] = field(default_factory=lambda: defaultdict(list))  # label, verdict, feed
    term_entities: Counter[_Series] = field(default_factory=Counter)  # by label, verdict and feed
    facts: Counter[_Series] = field(default_factory=Counter)  # by fact, label and feed
    notes: Counter[tuple[str, str]] = field(default_factory=Counter)  # by outcome and feed
    tokens: Counter[str] = field(default_factory=Counter)  # by feed

    def count(self, result: Result, feeds: Sequence[str]) -> None:
        feed = feed_of(result.note.source, feeds)
        self.tokens[feed] += result.tokens
        self.notes["retracted" if result.note.status == "retracted" else "processed", feed] += 1
        for entity in result.entities:
            if entity.origin == "terms":  # its probability is the site's say-so, and no estimate
                self.term_entities[entity.label, entity.verdict, feed] += 1
                continue
            self.probabilities[entity.label, entity.verdict, feed].append(entity.probability)
            for fact in _facts_of(entity):
                self.facts[fact, entity.label, feed] += 1

    def add(self, other: Self) -> None:
        for series, values in other.probabilities.items():
            self.probabilities[series] += values
        self.term_entities.update(other.term_entities)
        self.facts.update(other.facts)
        self.notes.update(other.notes)
        self.tokens.update(other.tokens)


def _facts_of(entity: Entity) -> Iterator[str]:
    if entity.verdict == "strong" and entity.concepts:
        yield "concept"
    if entity.verdict == "strong" and any(attribute.name == "result" for attribute in entity.attributes):
        yield "result"
