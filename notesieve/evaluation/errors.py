"""Counts the kinds of error, and which type is taken for which."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools
from notesieve.measures.bootstrap import Bootstrap, Share, share
from notesieve.measures.matching import Fit, Matching

_SAME_LABEL = (Fit.RIGHT, Fit.WRONG_SPAN)


@dataclass(frozen=True)
class Errors:
    wrong_label: int  # on the right span
    wrong_span: int  # overlapping a mention of its label
    wrong_span_and_label: int
    spurious: int  # overlapping no mention
    missed: int  # mentions that no prediction overlaps


@dataclass(frozen=True)
class Confusion:
    """Mentions of the type `labelled` were taken for the type `predicted`, on the right span or not."""

    labelled: str
    predicted: str
    count: int
    caught: int  # those that are served as weak


def errors(matching: Matching, weak: Bools, label: str | None = None) -> Errors:
    """Given a label, it counts that type's wrong predictions and missed mentions alone."""
    counted, missed = ~weak, ~matching.gold.reached(~weak)
    if label is not None:
        counted &= matching.predictions.label == label
        missed &= matching.gold.targets.label == label
    counts = np.bincount(matching.fit[counted], minlength=len(Fit)).tolist()
    return Errors(
        wrong_label=counts[Fit.WRONG_LABEL],
        wrong_span=counts[Fit.WRONG_SPAN],
        wrong_span_and_label=counts[Fit.WRONG_SPAN_AND_LABEL],
        spurious=counts[Fit.SPURIOUS],
        missed=int(missed.sum()),
    )


def confusions(matching: Matching) -> list[Confusion]:
    """The commonest come first."""
    pairs = matching.pairs(Fit.WRONG_LABEL, Fit.WRONG_SPAN_AND_LABEL)
    made = Counter((mention.label, entity.label) for _, mention, entity in pairs)
    caught = Counter((mention.label, entity.label) for _, mention, entity in pairs if entity.verdict == "weak")
    return [Confusion(*labels, count, caught[labels]) for labels, count in made.most_common()]


def wholly_wrong(matching: Matching, bootstrap: Bootstrap, weak: Bools) -> Share:
    """Returns the share of kept predictions that overlap no mention of their type. Users feel those, unlike an edge."""
    note, near = matching.predictions.note, np.zeros(len(weak), dtype=np.bool_)
    near[matching.gold.prediction[np.isin(matching.gold.fit, _SAME_LABEL)]] = True
    return share(bootstrap.count(note[~weak & ~near]), bootstrap.count(note[~weak]))


def lookalikes_passed(matching: Matching, bootstrap: Bootstrap, weak: Bools) -> Share:
    """Returns the share of look-alikes that a kept prediction of the type that they resemble overlaps."""
    note = matching.lookalikes.targets.note
    return share(bootstrap.count(note[matching.lookalikes.reached(~weak, _SAME_LABEL)]), bootstrap.count(note))
