"""Puts an interval around a share of weighted predictions."""

import numpy as np
from scipy.stats import beta

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.samples import Samples


def share_with_interval(flagged: Bools | Floats, samples: Samples) -> tuple[float, float, float]:
    """Returns the share flagged, and its 95% interval. A row may be flagged in part."""
    share, count = np.average(flagged, weights=samples.weight), effective_count(flagged, samples)
    low = beta.ppf(0.025, share * count, (1 - share) * count + 1) if share > 0 else 0.0
    return float(share), float(low), upper_bound(float(share), count, 0.975)


def upper_bound(share: float, count: float, confidence: float) -> float:
    """Returns Clopper and Pearson's upper bound."""
    return float(beta.ppf(confidence, share * count + 1, (1 - share) * count)) if share < 1 else 1.0


def effective_count(flagged: Bools | Floats, samples: Samples) -> float:
    """Returns how many independent predictions would tell as much as these, which are weighted and come in notes."""
    weight = samples.weight / samples.weight.sum()
    share = float(weight @ flagged)
    between_notes = float((np.bincount(samples.note, weight * (flagged - share)) ** 2).sum())
    independent = 1 / float((weight**2).sum())
    return min(share * (1 - share) / between_notes, independent) if between_notes > 1e-12 else independent
