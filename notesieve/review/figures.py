"""Audited precision and audited loss of true positives, weighted for the sampling, with 95% intervals."""

from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.measures.intervals import effective_count, share_with_interval, upper_bound
from notesieve.measures.samples import Samples
from notesieve.review.cases import Case
from notesieve.review.ledger import Snapshot
from notesieve.review.weights import reviewed_samples
from notesieve.shared.events import Verdict
from notesieve.shared.stream_events import FactAnswer, FactKind, FeedbackEvent

_MOST_REVIEWS = 1_000_000


@dataclass(frozen=True)
class AuditedShare:
    value: float
    low: float
    high: float
    reviews: int
    effective: float  # how many independent reviews of equal weight would tell as much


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
    # These are the precision of the attributes and concepts of right entities.
    by_kind: dict[FactKind, AuditedShare]
    by_fact: dict[tuple[FactKind, str], AuditedShare]


def figures_of(sample: Snapshot) -> Figures:
    """Takes one bundle's sample."""
    labels = sorted({case.label for case in sample.cases if case.id in sample.answers})
    reviewed, samples = reviewed_samples(sample.cases, sample.answers, labels)
    facts = [(row, fact) for row, case in enumerate(reviewed) for fact in _judged_facts(case, sample.answers[case.id])]
    weak = np.array([case.verdict == "weak" for case in reviewed], dtype=bool)
    probability = np.array([case.probability for case in reviewed])
    feed = np.array([case.feed for case in reviewed])

    def of(rows: Bools) -> Audited:
        return _audited(samples[rows], weak[rows], probability[rows])

    def of_facts(kind: FactKind, name: str | None = None) -> AuditedShare:
        return _fact_share(
            [(row, fact) for row, fact in facts if fact.kind == kind and name in (None, fact.name)], samples
        )

    names = sorted({(fact.kind, fact.name) for _, fact in facts})
    return Figures(
        overall=_audited(samples, weak, probability),
        by_label={label: of(samples.label == index) for index, label in enumerate(labels)},
        by_feed={name: of(feed == name) for name in np.unique(feed).tolist()},
        by_kind={kind: of_facts(kind) for kind in dict(names)},
        by_fact={(kind, name): of_facts(kind, name) for kind, name in names},
    )


def reviews_needed(share: AuditedShare | None, margin: float) -> int:
    """Estimates how many more reviews would bring both ends of the interval within `margin` of the figure."""
    value, count, worth = (share.value, share.effective, share.effective / share.reviews) if share else (0.5, 0.0, 1.0)
    expected = (value * count + 1) / (count + 2)  # of the reviews to come, as a few right ones don't promise more

    def suffice(more: int) -> bool:
        total = count + more * worth
        if not total:
            return False
        final = (value * count + expected * more * worth) / total
        rarer = min(final, 1 - final)  # the interval is longer on the side towards a half
        return upper_bound(rarer, total, 0.975) - rarer <= margin

    return 0 if suffice(0) else bisect_left(range(_MOST_REVIEWS), True, key=suffice)


def _judged_facts(case: Case, given: FeedbackEvent) -> list[FactAnswer]:
    """Only the names that a worker gave count, so another tool's answers can't add series to the metrics."""
    names = {(fact.kind, fact.name) for fact in case.facts} if given.answer == "right" else set()
    return [fact for fact in given.facts if fact.right is not None and (fact.kind, fact.name) in names]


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


def _share(counted: Bools | Floats, samples: Samples) -> AuditedShare:
    return AuditedShare(*share_with_interval(counted, samples), len(samples), effective_count(counted, samples))


def _fact_share(facts: list[tuple[int, FactAnswer]], samples: Samples) -> AuditedShare:
    """Takes each fact with its entity's row. An entity's facts tend to fail together, so they count as one draw."""
    rows, entity, count = np.unique([row for row, _ in facts], return_inverse=True, return_counts=True)
    right = np.bincount(entity, [bool(fact.right) for _, fact in facts]) / count
    return replace(_share(right, replace(samples[rows], weight=samples.weight[rows] * count)), reviews=len(facts))
