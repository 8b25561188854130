"""The trade between true positives lost and false positives removed, as a filter's cut moves."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats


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
