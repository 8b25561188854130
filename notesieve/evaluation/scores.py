"""Works out precision and recall, and what a filter trades for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.bootstrap import Bootstrap, Estimate, Scores, Share, ratio, share
from notesieve.measures.matching import Matching


@dataclass(frozen=True)
class Outcome(Scores):
    """An outcome scores the predictions that are kept, and says what became of the others."""

    true_positives_lost: Share
    false_positives_removed: Share


@dataclass(frozen=True)
class Lead:
    """A lead is one filter less another, on the same draws. Their cuts lose different shares, so both matter."""

    baseline: str
    false_positives_removed: Estimate
    true_positives_lost: Estimate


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
        """The rival is the baseline that removes most false positives on these very notes, which favours it."""
        if not baselines:
            return None
        best = max(baselines, key=lambda name: int(baselines[name][self._false].sum()))
        (lost, removed), (its_lost, its_removed) = self._flagged(weak), self._flagged(baselines[best])
        return Lead(best, ratio(removed - its_removed, self._false_count), ratio(lost - its_lost, self._true_count))

    def _flagged(self, weak: Bools) -> tuple[Floats, Floats]:
        lost, removed = self._true[weak[self._true]], self._false[weak[self._false]]
        return self._bootstrap.count(self._note[lost]), self._bootstrap.count(self._note[removed])


@dataclass(frozen=True)
class CurvePoint:
    true_positives_lost: float
    false_positives_removed: float


def read_curve(probability: Floats, right: Bools, losses: Sequence[float]) -> list[CurvePoint]:
    """Returns the share of false positives removed at exactly each loss, if predictions are both right and wrong.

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
