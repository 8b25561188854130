"""The current filter against the repaired one on held-out reviews, and whether to promote it."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.bootstrap import Bootstrap, Estimate, ratio
from notesieve.measures.samples import Samples

_TOLERATED_SETBACK = 0.02  # in false positives removed; a cut moves in steps of whole leaves


@dataclass(frozen=True)
class Judged:
    """What one filter made of each review."""

    probability: Floats
    weak: Bools


@dataclass(frozen=True)
class BeforeAndAfter:
    current: Estimate
    new: Estimate
    change: Estimate


@dataclass(frozen=True)
class Appraisal:
    budget: float  # for all types together
    lost: BeforeAndAfter
    removed: BeforeAndAfter
    removed_at_budget: BeforeAndAfter  # with the current tree's cuts placed afresh, as the new one's were
    brier: BeforeAndAfter

    @property
    def mends_the_budget(self) -> bool:
        return (self.lost.current.low or 0) > self.budget and (self.lost.change.high or 0) < 0

    @property
    def gains(self) -> list[str]:
        """Those that the intervals bear out."""
        shown = {
            "keeps a budget that the current one breaks": self.mends_the_budget,
            "removes more false positives at the same budget": (self.removed_at_budget.change.low or 0) > 0,
            "gives truer probabilities": (self.brier.change.high or 0) < 0,
        }
        return [gain for gain, holds in shown.items() if holds]

    @property
    def setbacks(self) -> list[str]:
        """While the current bundle holds its budget, keeping it is the safe course, and a setback needs no proof."""
        removed, brier = self.removed_at_budget.change, self.brier.change
        more_removed, worse_brier = (removed.high, brier.low) if self.mends_the_budget else (removed.value, brier.value)
        seen = {
            "breaks the budget": (self.lost.new.low or 0) > self.budget,
            "removes fewer false positives at the same budget": (more_removed or 0) < -_TOLERATED_SETBACK,
            "gives less true probabilities": (worse_brier or 0) > 0,
        }
        return [setback for setback, holds in seen.items() if holds]

    @property
    def promote(self) -> bool:
        return bool(self.gains) and not self.setbacks


def compare(samples: Samples, current: Judged, recut: Bools, new: Judged, budget: float) -> Appraisal:
    """Intervals come from a bootstrap over notes. One set of draws serves both filters, so changes are paired."""
    bootstrap = Bootstrap(int(samples.note.max()) + 1)

    def row(before: Floats | Bools, after: Floats | Bools, among: Bools) -> BeforeAndAfter:
        was, now, whole = (bootstrap.count(samples.note, samples.weight * among * each) for each in (before, after, 1))
        return BeforeAndAfter(ratio(was, whole), ratio(now, whole), ratio(now - was, whole))

    right = samples.right
    return Appraisal(
        budget,
        lost=row(current.weak, new.weak, right),
        removed=row(current.weak, new.weak, ~right),
        removed_at_budget=row(recut, new.weak, ~right),
        brier=row((current.probability - right) ** 2, (new.probability - right) ** 2, np.ones_like(right)),
    )
