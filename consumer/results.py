"""Holds what the core gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter
from typing import Literal, NamedTuple, Self

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.shared.events import Assertion, Note, Origin, Verdict


class Step(NamedTuple):
    """A step is one comparison on the decision tree's path: `value op threshold` holds."""

    feature: str
    op: Literal["<=", ">"]
    threshold: float
    value: float


@dataclass(frozen=True, slots=True)
class Attribute:
    """An attribute is something that the note states of an entity, such as a test's `result` or a drug's `dose`."""

    name: str
    value: str
    start: int | None = None  # of the words that say so
    end: int | None = None
    number: float | None = None  # where the value is one quantity
    unit: str | None = None


@dataclass(frozen=True, slots=True)
class Concept:
    """A concept is what an entity stands for in one vocabulary."""

    system: str
    code: str
    name: str | None


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    text: str
    start: int  # code points in the note's text, end exclusive
    end: int
    verdict: Verdict
    probability: float  # the calibrated chance that span and label are both right
    ner_score: float  # the model's softmax confidence, averaged over the span
    assertion: Assertion = "present"
    section: str | None = None
    path: Sequence[Step] = ()  # empty on a strong entity, unless the pipeline was asked for strong paths
    # In the order of `Bundle.feature_names`.
    features: Floats = field(default_factory=lambda: np.empty(0, np.float32), repr=False, compare=False)
    reasons: tuple[str, ...] = ()  # why it is weak, in plain sentences
    origin: Origin = "model"
    attributes: tuple[Attribute, ...] = ()
    concepts: tuple[Concept, ...] = ()

    @classmethod
    def given(cls, text: str, start: int, end: int, label: str) -> Self:
        """Takes a span of the note's `text` on trust, with no model behind it."""
        return cls(label, text[start:end], start, end, "strong", probability=1.0, ner_score=1.0)


_ENTITY_FIELDS = [each.name for each in fields(Entity)]
_values_of = attrgetter(*_ENTITY_FIELDS)


@dataclass(frozen=True, slots=True)
class Summary:
    """This describes the patient's main tumour as the note states it. What is unstated, or in doubt, is None."""

    site: str | None = None
    laterality: str | None = None
    morphology: str | None = None  # an ICD-O-3 code
    grade: str | None = None
    t: str | None = None
    n: str | None = None
    m: str | None = None
    group: str | None = None
    er: str | None = None
    pr: str | None = None
    her2: str | None = None
    entities: tuple[Entity, ...] = ()  # those that it rests on


@dataclass(frozen=True, slots=True)
class Result:
    note: Note
    entities: tuple[Entity, ...]  # in the order of the text
    tokens: int
    annotators: str | None = None  # the digest of those that it has passed
    summary: Summary | None = None

    def with_fact(self, name: str, values: Iterable[object]) -> Self:
        """Returns this result with the field `name` of each entity set to its value."""
        at = _ENTITY_FIELDS.index(name)
        entities = list(self.entities)
        for number, (entity, value) in enumerate(zip(self.entities, values, strict=True)):
            if getattr(entity, name) != value:
                # `replace` takes twice as long, and each entity is copied for each of its facts.
                stated = list(_values_of(entity))
                stated[at] = value
                entities[number] = Entity(*stated)
        return replace(self, entities=tuple(entities))


@dataclass(frozen=True, slots=True)
class Processed:
    """This holds one result for each note, in their order, and what it took."""

    results: tuple[Result, ...]
    seconds: Mapping[str, float]  # by stage
    cache_hits: int
    cache_misses: int
