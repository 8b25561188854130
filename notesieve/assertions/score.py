"""Scores assertions on a corpus's own spans, so that the NER model's mistakes play no part."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from notesieve.consumer.annotators.assertion.weights import ASSERTIONS
from notesieve.consumer.annotators.row import Annotators
from notesieve.corpora import AnnotatedNote
from notesieve.shared.events import Assertion


@dataclass(frozen=True)
class Agreement:
    labelled: int
    predicted: int
    right: int

    @property
    def precision(self) -> float:
        return self.right / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.labelled, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.labelled + self.predicted, 1)


def score_assertions(annotators: Annotators, notes: Iterable[AnnotatedNote]) -> dict[Assertion, Agreement]:
    """For each assertion that the notes use. Mentions that carry none are not counted."""
    labelled: Counter[str] = Counter()
    predicted: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for note in notes:
        for mention, entity in zip(note.mentions, annotators.annotate(note.as_result()).entities, strict=True):
            assertion = entity.assertion
            if mention.assertion:
                labelled[mention.assertion] += 1
                predicted[assertion] += 1
                right[assertion] += assertion == mention.assertion
    return {name: Agreement(labelled[name], predicted[name], right[name]) for name in ASSERTIONS if labelled[name]}
