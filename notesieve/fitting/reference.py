"""The statistics that a bundle records of its calibration notes, from which drift is measured."""

from collections.abc import Sequence

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import PROBABILITY_BUCKETS, Reference
from notesieve.measures.samples import Samples


def reference_statistics(
    samples: Samples, probability: Floats, weak: Bools, tokens: float, labels: Sequence[str]
) -> dict[str, Reference]:
    """A type that was never predicted has none."""
    bucket = np.searchsorted(PROBABILITY_BUCKETS, probability)
    statistics = {}
    for index in np.unique(samples.label).tolist():
        mine = samples.label == index
        weight = samples.weight[mine]
        shares = np.bincount(bucket[mine], weight, len(PROBABILITY_BUCKETS)) / weight.sum()
        statistics[labels[index]] = Reference(
            entities_per_1000_tokens=1000 * weight.sum() / tokens,
            weak_rate=np.average(weak[mine], weights=weight),
            precision=np.average(samples.right[mine], weights=weight),
            probability_shares=tuple(shares),
        )
    return statistics
