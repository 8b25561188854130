"""A sampled entity, as much of it as the page and the figures need."""

import hashlib
from dataclasses import dataclass

import numpy as np
from confluent_kafka import Message

from notesieve.consumer.arrays import Floats
from notesieve.consumer.noise.explain import reasons_for
from notesieve.display.passages import without_first_word, without_last_word
from notesieve.shared.events import EntityEvent, Verdict
from notesieve.shared.stream_events import SNIPPET_CONTEXT, AuditEvent, FactKind


@dataclass(frozen=True, slots=True)
class Passage:
    """An entity among the whole words around it."""

    before: str
    entity: str
    after: str
    start: int  # of `before`, in the note's text
    goes_on: bool  # the note may have more after this

    @property
    def span(self) -> tuple[int, int]:
        start = self.start + len(self.before)
        return start, start + len(self.entity)

    def text_at(self, start: int, end: int) -> str | None:
        """Returns a span of the note's text, if it lies within the passage."""
        text = self.before + self.entity + self.after
        is_within = self.start <= start < end <= self.start + len(text)
        return text[start - self.start : end - self.start] if is_within else None


@dataclass(frozen=True, slots=True)
class Fact:
    """One of an entity's attributes or concepts."""

    kind: FactKind
    name: str  # the attribute's, or the concept's system
    value: str | None  # the attribute's, or the concept's name
    code: str | None = None


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    label: str
    verdict: Verdict
    probability: float
    bundle: str
    feed: str
    note: tuple[str | None, str]
    sampling_rate: float
    time: float  # of its record, in seconds since the epoch
    partition: int
    offset: int
    # Its place in the random order of review. The id won't do: it decided the sampling, so it hints at the verdict.
    lot: bytes
    passage: Passage
    facts: tuple[Fact, ...]
    reasons: tuple[str, ...]
    features: Floats | None  # in the order that the ledger was asked for, if the event has them all


def case_of(event: AuditEvent, record: Message, feature_names: tuple[str, ...]) -> Case:
    entity = event.entity
    has_features = feature_names and all(name in event.features for name in feature_names)
    return Case(
        id=entity.id,
        label=entity.label,
        verdict=event.verdict,
        probability=entity.probability,
        bundle=event.bundle,
        feed=event.feed,
        note=(event.source, event.note_id),
        sampling_rate=event.sampling_rate,
        time=record.timestamp()[1] / 1000,
        partition=record.partition() or 0,
        offset=record.offset() or 0,
        lot=hashlib.sha256(entity.id.encode()).digest(),
        passage=_passage_of(event),
        facts=_facts_of(entity),
        reasons=tuple(reasons_for(entity)) if event.verdict == "weak" else (),
        features=np.array([event.features[name] for name in feature_names], np.float32) if has_features else None,
    )


def _passage_of(event: AuditEvent) -> Passage:
    """A snippet is cut by length, so wherever the note goes on, the outermost word may be half of one."""
    snippet, start, end = event.snippet, event.snippet_start, event.snippet_end
    before, after = snippet[:start], snippet[end:]
    if event.entity.start > start:
        before = without_first_word(before)
    if goes_on := len(after) >= SNIPPET_CONTEXT:
        after = without_last_word(after)
    return Passage(before, snippet[start:end], after, event.entity.start - len(before), goes_on)


def _facts_of(entity: EntityEvent) -> tuple[Fact, ...]:
    return (
        *(Fact("attribute", attribute.name, attribute.value) for attribute in entity.attributes),
        *(Fact("concept", concept.system, concept.name, concept.code) for concept in entity.concepts),
    )
