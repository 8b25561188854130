"""The figures as the page's tables show them, each with the reviews that it still needs."""

import math
from dataclasses import dataclass

from notesieve.review.figures import AuditedShare, figures_of, reviews_needed
from notesieve.review.ledger import Snapshot


@dataclass(frozen=True)
class Row:
    name: str
    share: AuditedShare | None
    needed: int  # more reviews of this row's kind, for the margin


@dataclass(frozen=True)
class Progress:
    sampled: int
    answered: int
    since: float | None  # the time of the oldest case
    answers_needed: int | None  # of any kind, for the margin on strong entities' precision
    overall: list[Row]
    types: list[Row]  # of strong entities
    attributes: list[Row]
    concepts: list[Row]


def progress_of(sample: Snapshot, margin: float) -> Progress:
    """Takes one bundle's sample."""

    def row(name: str, share: AuditedShare | None) -> Row:
        return Row(name, share, reviews_needed(share, margin))

    figures = figures_of(sample)
    precision = figures.overall.precision
    strong, strong_cases = row("strong", precision.get("strong")), [c for c in sample.cases if c.verdict == "strong"]
    by_label = {label: audited.precision.get("strong") for label, audited in figures.by_label.items()}
    return Progress(
        sampled=len(sample.cases),
        answered=len(sample.answers),
        since=min((case.time for case in sample.cases), default=None),
        answers_needed=math.ceil(strong.needed * len(sample.cases) / len(strong_cases)) if strong_cases else None,
        overall=[
            strong,
            row("weak", precision.get("weak")),
            row("lost", figures.overall.lost),
            *(row(kind, share) for kind, share in figures.by_kind.items()),
        ],
        types=[row(label, by_label.get(label)) for label in sorted({case.label for case in strong_cases})],
        attributes=[row(name, share) for (kind, name), share in figures.by_fact.items() if kind == "attribute"],
        concepts=[row(name, share) for (kind, name), share in figures.by_fact.items() if kind == "concept"],
    )
