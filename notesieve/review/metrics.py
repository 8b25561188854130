"""The audited figures as Prometheus gauges, computed from the ledger at each scrape."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.registry import Collector

from notesieve.review.figures import Audited, AuditedShare, figures_of
from notesieve.review.ledger import Ledger

_BUNDLES_SHOWN = 3  # as many as a worker keeps
_MEANINGS = {
    "precision": "Share that reviews found right, weighted for the sampling.",
    "precision_low": "Lower end of its 95% interval.",
    "precision_high": "Upper end of its 95% interval.",
    "claimed_precision": "Mean probability of the reviewed entities, weighted likewise.",
    "reviews": "Entities, attributes or concepts with an answer.",
    "true_positives_lost": "Share of right entities that are weak, weighted for the sampling.",
    "true_positives_lost_low": "Lower end of its 95% interval.",
    "true_positives_lost_high": "Upper end of its 95% interval.",
    "true_positives": "Entities that reviews found right.",
    "waiting": "Sampled entities with no answer.",
}

Reading = tuple[str, dict[str, str], float]  # a key of `_MEANINGS`, labels and value


class AuditedMetrics(Collector):
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def collect(self) -> Iterator[Metric]:
        families: dict[str, Metric] = {}
        for prefix, (figure, labels, value) in self._readings():
            name = f"notesieve_{prefix}_{figure}"
            families.setdefault(name, Metric(name, _MEANINGS[figure], "gauge")).add_sample(name, labels, value)
        yield from families.values()
        unreadable = Metric("notesieve_review_unreadable", "Records that were no valid event.", "counter")
        for topic, number in self._ledger.unreadable.items():
            unreadable.add_sample(f"{unreadable.name}_total", {"topic": topic}, number)
        yield unreadable

    def _readings(self) -> Iterator[tuple[str, Reading]]:
        """Each breakdown has a prefix of its own, so that a sum over one name never counts a review twice."""
        snapshot = self._ledger.snapshot()
        waiting = Counter(case.bundle for case in snapshot.cases if case.id not in snapshot.answers)
        for bundle in snapshot.bundles[:_BUNDLES_SHOWN]:
            figures = figures_of(snapshot.of(bundle))
            yield "review", ("waiting", {"bundle": bundle}, waiting[bundle])
            for prefix, labels, audited in (
                ("audited_overall", {}, figures.overall),
                *(("audited", {"label": label}, each) for label, each in figures.by_label.items()),
                *(("audited_feed", {"feed": feed}, each) for feed, each in figures.by_feed.items()),
            ):
                yield from ((prefix, reading) for reading in _of(audited, labels | {"bundle": bundle}))
            for kind, share in figures.by_kind.items():
                yield from _of_facts("audited_overall_fact", share, {"kind": kind, "bundle": bundle})
            for (kind, name), share in figures.by_fact.items():
                yield from _of_facts("audited_fact", share, {"kind": kind, "name": name, "bundle": bundle})


def _of_facts(prefix: str, share: AuditedShare, labels: dict[str, str]) -> Iterator[tuple[str, Reading]]:
    return ((prefix, reading) for reading in _with_interval("precision", "reviews", share, labels))


def _of(audited: Audited, labels: dict[str, str]) -> Iterator[Reading]:
    for verdict, precision in audited.precision.items():
        judged = labels | {"verdict": verdict}
        yield from _with_interval("precision", "reviews", precision, judged)
        yield "claimed_precision", judged, audited.claimed[verdict]
    if audited.lost:
        yield from _with_interval("true_positives_lost", "true_positives", audited.lost, labels)


def _with_interval(figure: str, count: str, share: AuditedShare, labels: dict[str, str]) -> Iterator[Reading]:
    yield figure, labels, share.value
    yield f"{figure}_low", labels, share.low
    yield f"{figure}_high", labels, share.high
    yield count, labels, share.reviews
