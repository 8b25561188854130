"""Says why an entity is weak, in a few plain sentences."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from notesieve.consumer.noise.doubts import DOUBTS, Doubt
from notesieve.consumer.noise.particulars import Particular
from notesieve.shared.events import EntityEvent

_MOST_SENTENCES = 3


class Comparison(Protocol):
    @property
    def feature(self) -> str: ...
    @property
    def op(self) -> str: ...
    @property
    def threshold(self) -> float: ...
    @property
    def value(self) -> float: ...


_SCOPES = {
    "Token": "its first token",
    "Word": "its first word",
    "Phrase": "its words",
    "Previous": "the word before it",
    "Next": "the word after it",
    "Context": "the words around it",
    "PDM": "the words near it",
}
_CLASSES = {"B": "the start of {label}", "I": "more of {label}", "O": "something other than {label}"}


def explain(label: str, path: Sequence[Comparison], particulars: Iterable[Particular] = ()) -> list[str]:
    """What is particular to the entity comes first, and then the steps that count against it, one on each subject.

    Where neither says anything, the paper's statistics do.
    """
    by_feature: dict[str, list[Comparison]] = {}
    for step in path:
        by_feature.setdefault(step.feature, []).append(step)
    by_subject = dict(particulars)
    for subject, doubts in DOUBTS.items():
        if subject not in by_subject and (sentence := _first_doubt(doubts, label, by_feature)):
            by_subject[subject] = sentence
    sentences = list(by_subject.values())
    sentences = sentences or [_statistic(label, last) for *_, last in by_feature.values() if _scope(last)]
    sentences = sentences or [f"Predictions of {label} like this one are often wrong"]
    return [f"{sentence}." for sentence in sentences[:_MOST_SENTENCES]]


def reasons_for(entity: EntityEvent) -> list[str]:
    """Returns a weak entity's own reasons, or those of its path where the worker that published it gave none."""
    return entity.reasons or explain(entity.label, entity.path or ())


def _first_doubt(doubts: Sequence[Doubt], label: str, steps: Mapping[str, Sequence[Comparison]]) -> str | None:
    for doubt in doubts:
        for step in steps.get(doubt.feature, ()):
            if step.op == doubt.op == (">" if step.value > doubt.bound else "<="):
                return doubt.sentence.format(label=label, percent=_percent(step.value), count=round(step.value))
    return None


def _scope(step: Comparison) -> str | None:
    return _SCOPES.get(step.feature.partition("_")[0])


def _percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{min(share, 0.999):.1%}" if not 0.01 <= share <= 0.99 else f"{share:.0%}"


def _statistic(label: str, step: Comparison) -> str:
    scope = _scope(step)
    figure = f"{step.feature} is {step.value:.2g}, {'above' if step.op == '>' else 'at most'} {step.threshold:.2g}"
    if tag := re.search(r"_([BIO])-tag_(?:mean_prob|max_prob|count|share)", step.feature):
        reading = _CLASSES[tag[1]].format(label=label)
        return f"The model {'tends' if step.op == '>' else 'tends not'} to read {scope} as {reading} ({figure})"
    return f"The probabilities for {scope} are like those of past mistakes ({figure})"
