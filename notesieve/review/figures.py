"""Audited precision and audited loss of true positives, weighted for the sampling, with 95% intervals."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.intervals import share_with_interval
from notesieve.measures.samples import Samples
from notesieve.review.ledger import Snapshot
from notesieve.review.weights import reviewed_samples
from notesieve.shared.events import Verdict


@dataclass(frozen=True)
class AuditedShare:
    value: float
    low: float
    high: float
    reviews: int


@dataclass(frozen=True)
class Audited:
    """The figures of one type, one feed or a whole bundle. A figure that no review bears on is missing."""

    precision: dict[Verdict, AuditedShare]
    claimed: dict[Verdict, float]  # the mean `probability` of the very entities that were reviewed
    lost: AuditedShare | None  # of the right entities, the share that is weak


@dataclass(frozen=True)
class Figures:
    overall: Audited
    by_label: dict[str, Audited]
    by_feed: dict[str, Audited]


def figures_of(snapshot: Snapshot, bundle: str) -> Figures:
    cases = [case for case in snapshot.cases if case.bundle == bundle]
    labels = sorted({case.label for case in cases if case.id in snapshot.answers})
    reviewed, samples = reviewed_samples(cases, snapshot.answers, labels)
    weak = np.array([case.verdict == "weak" for case in reviewed], dtype=bool)
    probability = np.array([case.probability for case in reviewed])
    feed = np.array([case.feed for case in reviewed])

    def of(rows: Bools) -> Audited:
        return _audited(samples[rows], weak[rows], probability[rows])

    return Figures(
        overall=_audited(samples, weak, probability),
        by_label={label: of(samples.label == index) for index, label in enumerate(labels)},
        by_feed={name: of(feed == name) for name in np.unique(feed).tolist()},
    )


def _audited(samples: Samples, weak: Bools, probability: Floats) -> Audited:
    sides: dict[Verdict, Bools] = {"strong": ~weak, "weak": weak}
    seen = {verdict: rows for verdict, rows in sides.items() if rows.any()}
    right = samples.right
    return Audited(
        precision={verdict: _share(right[rows], samples[rows]) for verdict, rows in seen.items()},
        claimed={
            verdict: float(np.average(probability[rows], weights=samples.weight[rows]))
            for verdict, rows in seen.items()
        },
        # With one verdict unreviewed the loss would read as none, or as all.
        lost=_share(weak[right], samples[right]) if right.any() and len(seen) == len(sides) else None,
    )


def _share(counted: Bools, samples: Samples) -> AuditedShare:
    return AuditedShare(*share_with_interval(counted, samples), reviews=len(samples))
