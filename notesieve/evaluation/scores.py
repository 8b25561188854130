"""Precision and recall, what a filter trades for them, and the kinds of error."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.bootstrap import Bootstrap, Estimate, Scores, Share, ratio, share
from notesieve.measures.matching import Fit, Matching


@dataclass(frozen=True)
class Outcome(Scores):
    """The scores of the predictions that are kept, and what became of the others."""

    true_positives_lost: Share
    false_positives_removed: Share


@dataclass(frozen=True)
class Lead:
    """One filter less another, on the same draws. Their cuts lose different shares, so both differences matter."""

    baseline: str
    false_positives_removed: Estimate
    true_positives_lost: Estimate


@dataclass(frozen=True)
class Errors:
    wrong_label: int  # on the right span
    wrong_span: int  # overlapping a mention of its label
    wrong_span_and_label: int
    spurious: int  # overlapping no mention
    missed: int  # mentions that no prediction overlaps


class Scorer:
    """Scores a part of the corpus: the predictions and the mentions that two masks choose."""

    def __init__(self, matching: Matching, bootstrap: Bootstrap, predictions: Bools, mentions: Bools) -> None:
        self._bootstrap = bootstrap
        self._note = matching.predictions.note
        self._true = np.flatnonzero(predictions & matching.right)
        self._false = np.flatnonzero(predictions & ~matching.right)
        self._true_count = bootstrap.count(self._note[self._true])
        self._false_count = bootstrap.count(self._note[self._false])
        self._gold_count = bootstrap.count(matching.gold.targets.note[mentions])

    def outcome(self, weak: Bools) -> Outcome:
        lost, removed = self._flagged(weak)
        right = self._true_count - lost
        scores = Scores.of(right, right + self._false_count - removed, self._gold_count)
        return Outcome(
            scores.precision, scores.recall, scores.f1, share(lost, self._true_count), share(removed, self._false_count)
        )

    def lead(self, weak: Bools, baselines: Mapping[str, Bools]) -> Lead | None:
        """Over the baseline that removes most false positives on these very notes, which favours the baselines."""
        if not baselines:
            return None
        best = max(baselines, key=lambda name: int(baselines[name][self._false].sum()))
        (lost, removed), (its_lost, its_removed) = self._flagged(weak), self._flagged(baselines[best])
        return Lead(best, ratio(removed - its_removed, self._false_count), ratio(lost - its_lost, self._true_count))

    def _flagged(self, weak: Bools) -> tuple[Floats, Floats]:
        lost, removed = self._true[weak[self._true]], self._false[weak[self._false]]
        return self._bootstrap.count(self._note[lost]), self._bootstrap.count(self._note[removed])


def errors(matching: Matching, weak: Bools) -> Errors:
    counts = np.bincount(matching.fit[~weak], minlength=len(Fit)).tolist()
    return Errors(
        wrong_label=counts[Fit.WRONG_LABEL],
        wrong_span=counts[Fit.WRONG_SPAN],
        wrong_span_and_label=counts[Fit.WRONG_SPAN_AND_LABEL],
        spurious=counts[Fit.SPURIOUS],
        missed=int((~matching.gold.reached(~weak)).sum()),
    )


def wholly_wrong(matching: Matching, bootstrap: Bootstrap, weak: Bools) -> Share:
    """The kept predictions that overlap no mention of their type. Unlike a disputed edge, users feel that error."""
    note, near = matching.predictions.note, np.zeros(len(weak), dtype=np.bool_)
    near[matching.gold.prediction[np.isin(matching.gold.fit, (Fit.RIGHT, Fit.WRONG_SPAN))]] = True
    return share(bootstrap.count(note[~weak & ~near]), bootstrap.count(note[~weak]))


def lookalikes_passed(matching: Matching, bootstrap: Bootstrap, weak: Bools) -> Share:
    """The look-alikes that a kept prediction of the type that they resemble overlaps."""
    note = matching.lookalikes.targets.note
    passed = matching.lookalikes.reached(~weak, (Fit.RIGHT, Fit.WRONG_SPAN))
    return share(bootstrap.count(note[passed]), bootstrap.count(note))


@dataclass(frozen=True)
class CurvePoint:
    true_positives_lost: float
    false_positives_removed: float


def read_curve(probability: Floats, right: Bools, losses: Sequence[float]) -> list[CurvePoint]:
    """The share of false positives removed at exactly each loss. Empty unless predictions are both right and wrong.

    Predictions with one probability, such as a leaf's, leave together. Between two cuts the curve is the straight
    line that flagging a random part of the tie would give, so the order of the notes earns nothing.
    """
    if right.all() or not right.any():
        return []
    _, rank = np.unique(probability, return_inverse=True)
    lost, removed = (np.append(0, np.cumsum(np.bincount(rank, kind))) / kind.sum() for kind in (right, ~right))
    before = np.searchsorted(lost, losses, side="right") - 1
    return [
        CurvePoint(loss, float(np.interp(loss, lost[cut : cut + 2], removed[cut : cut + 2])))
        for loss, cut in zip(losses, before, strict=True)
    ]
