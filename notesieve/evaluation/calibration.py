"""Measures whether a filter's probabilities mean what they say."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats, Ints
from notesieve.measures.bootstrap import Bootstrap, Share, share

BINS = 10


@dataclass(frozen=True)
class Reliability:
    """It sets what was claimed for a group of predictions beside what was so."""

    mean_probability: float | None
    precision: Share


@dataclass(frozen=True)
class Calibration:
    expected_error: float | None  # ECE: the gap between claim and precision, averaged over the bins by their size
    brier_score: float | None
    strong: Reliability
    weak: Reliability
    bins: list[Reliability]  # of equal width, from 0 to 1


def calibration(probability: Floats, right: Bools, weak: Bools, note: Ints, bootstrap: Bootstrap) -> Calibration:
    def reliability(group: Bools) -> Reliability:
        precision = share(bootstrap.count(note[group & right]), bootstrap.count(note[group]))
        return Reliability(float(probability[group].mean()) if group.any() else None, precision)

    bin_of = np.clip((probability * BINS).astype(np.int64), 0, BINS - 1)
    gap = probability.astype(np.float64) - right
    return Calibration(
        expected_error=float(np.abs(np.bincount(bin_of, gap)).sum() / len(gap)) if len(gap) else None,
        brier_score=float(np.square(gap).mean()) if len(gap) else None,
        strong=reliability(~weak),
        weak=reliability(weak),
        bins=[reliability(bin_of == index) for index in range(BINS)],
    )
