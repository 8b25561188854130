"""Gives 95% intervals from a bootstrap over notes, since the errors of one note go together."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints

DRAWS = 2000
_SEED = 0
_TAIL = 0.025
# More notes than this are dealt into this many groups, which are drawn in their place, so that memory stays bounded.
_MAX_GROUPS = 2000


@dataclass(frozen=True)
class Estimate:
    """None stands for a figure that the corpus can't give, such as a share of nothing."""

    value: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Share(Estimate):
    count: int
    total: int


class Bootstrap:
    """One set of draws serves every figure, which is what makes a difference between two of them paired."""

    def __init__(self, notes: int) -> None:
        self._groups = min(notes, _MAX_GROUPS)
        chances = np.full(self._groups, 1 / self._groups)
        drawn = np.random.default_rng(_SEED).multinomial(self._groups, chances, size=DRAWS)
        self._weights = np.vstack([np.ones(self._groups), drawn])

    def count(self, note_of_each: Ints, weights: Floats | None = None) -> Floats:
        """Returns how many items, or what weight, the corpus holds, and then each draw. Its shape is (1 + DRAWS,)."""
        by_group = np.bincount(note_of_each % self._groups, weights, minlength=self._groups)
        counts: Floats = self._weights @ by_group
        return counts


def ratio(part: Floats, whole: Floats) -> Estimate:
    """Both are sums or differences of `Bootstrap.count`s."""
    if not whole[0]:
        return Estimate(None, None, None)
    value = float(part[0] / whole[0])
    usable = whole[1:] > 0
    drawn = part[1:][usable] / whole[1:][usable]
    if not len(drawn) or drawn.min() == drawn.max():  # one note, or notes all alike: the draws can't tell
        return Estimate(value, None, None)
    low, high = np.quantile(drawn, (_TAIL, 1 - _TAIL))
    return Estimate(value, float(low), float(high))


def share(part: Floats, whole: Floats) -> Share:
    """None of a few is no proof of none, so a share of none or all takes the exact binomial interval."""
    estimate, count, total = ratio(part, whole), int(part[0]), int(whole[0])
    low, high = estimate.low, estimate.high
    if total and count in (0, total):
        bound = _TAIL ** (1 / total)
        low, high = (bound, 1.0) if count else (0.0, 1 - bound)
    return Share(estimate.value, low, high, count, total)


@dataclass(frozen=True)
class Scores:
    precision: Share
    recall: Share
    f1: Estimate

    @classmethod
    def of(cls, right: Floats, predicted: Floats, gold: Floats) -> "Scores":
        return cls(share(right, predicted), share(right, gold), ratio(2 * right, predicted + gold))
