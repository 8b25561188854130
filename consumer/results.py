"""What the core gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from notesieve.consumer.arrays import Floats
from notesieve.shared.events import Assertion, Note, Verdict


class Step(NamedTuple):
    """One comparison on the decision tree's path: `value op threshold` holds."""

    feature: str
    op: Literal["<=", ">"]
    threshold: float
    value: float


@dataclass(frozen=True, slots=True)
class Entity:
    label: str
    text: str
    start: int  # code points in the note's text, end exclusive
    end: int
    verdict: Verdict
    probability: float  # the calibrated chance that span and label are both right
    ner_score: float  # the model's softmax confidence, averaged over the span
    assertion: Assertion
    section: str | None
    path: tuple[Step, ...]  # empty on a strong entity, unless the pipeline was asked for strong paths
    features: Floats = field(repr=False, compare=False)  # in the order of `Bundle.feature_names`


@dataclass(frozen=True, slots=True)
class Result:
    note: Note
    entities: tuple[Entity, ...]  # in the order of the text
    tokens: int


@dataclass(frozen=True, slots=True)
class Processed:
    """One result for each note, in their order, and what it took."""

    results: tuple[Result, ...]
    seconds: Mapping[str, float]  # by stage
    cache_hits: int
    cache_misses: int
