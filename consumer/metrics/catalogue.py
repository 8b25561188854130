"""Lists every metric. Labels take their values from code, settings or a bundle, never from a note.

A series is created at 0 before it can be counted, since `rate()` can't see the step by which a series first appears.
"""

from collections.abc import Sequence
from itertools import accumulate, product
from typing import TypeVar, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from notesieve.consumer.bundle import PROBABILITY_BUCKETS
from notesieve.consumer.events import VERDICTS
from notesieve.consumer.metrics.feeds import OTHER, feed_names, feed_of
from notesieve.consumer.metrics.tally import Tally
from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.feeds import Reason
from notesieve.shared.stream_events import WorkerReason

_SECONDS = (0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60)
_BUNDLES_KEPT = 3  # an old bundle's last counts must stay long enough to be scraped, but not for ever

Metric = TypeVar("Metric", Counter, Gauge, Histogram)

disable_created_metrics()  # type: ignore[no-untyped-call]


class Metrics:
    def __init__(self, feeds: Sequence[str] = (), *, is_shadow: bool = False) -> None:
        # A label would not do: rules that are already deployed sum over the labels that they don't know.
        self._prefix = "notesieve_shadow" if is_shadow else "notesieve"
        self.registry = CollectorRegistry()
        self._feeds = feeds
        self._bundles: list[str] = []  # the last is being served
        self._by_bundle: list[Counter | Gauge | Histogram] = []
        ProcessCollector(self._prefix if is_shadow else "", registry=self.registry)
        counter, gauge, histogram = self._counter, self._gauge, self._histogram

        judged = ("label", "verdict", "bundle", "feed")
        self.entities = counter("entities", "Entities published as the model judged them.", *judged)
        self.expected_false = counter("expected_false_positives", "Sum of 1 - probability over them.", *judged)
        self.probability = histogram(
            "entity_probability", "Their probabilities.", PROBABILITY_BUCKETS, "label", "bundle", "feed"
        )
        self.term_entities = counter("term_entities", "Entities that a site's terms made or silenced.", *judged)
        self.with_fact = counter(
            "entities_with_fact",
            "Strong entities of the model that got a concept or a result.",
            "fact",
            "label",
            "bundle",
            "feed",
        )
        self.tokens = counter("tokens", "Tokens in the notes that gave a result.", "bundle", "feed")
        self.notes = counter("notes", "Notes, by what became of them.", "outcome", "feed")
        self.dead_letters = counter("dead_letters", "Dead letters.", "reason")
        self.audited = counter("audit_events", "Entities sent to the audit topic.", "verdict")

        self.bundle_info = gauge("bundle_info", "1 for the bundle being served.", "bundle", "backend")
        self.budget = gauge("bundle_budget", "Share of true positives that the bundle may lose.", "bundle")
        self.reloads = counter("bundle_reloads", "Attempts to take up another bundle.", "outcome")
        at_fitting = ("label", "bundle")
        self.reference_density = gauge("reference_entities_per_1000_tokens", "As at fitting.", *at_fitting)
        self.reference_weak_rate = gauge("reference_weak_rate", "Share of entities weak at fitting.", *at_fitting)
        self.reference_precision = gauge("reference_precision", "Precision at fitting.", *at_fitting)
        self.reference_probability = gauge(
            "reference_probability_share", "Share of entities at fitting with probability up to le.", *at_fitting, "le"
        )

        self.batch_size = histogram("batch_size", "Records in a batch.", [2**power for power in range(11)])
        self.stage_seconds = histogram("stage_seconds", "Time that a batch spent in a stage.", _SECONDS, "stage")
        self.latency = histogram(
            "end_to_end_seconds", "From a record's timestamp to its commit.", (*_SECONDS, 300, 3600)
        )
        self.cache_hits = counter("cache_hits", "Segments answered from the cache.")
        self.cache_misses = counter("cache_misses", "Segments that the model had to read.")

        self.lag = gauge("lag", "Offsets not yet committed, in this worker's partitions.", "partition")
        self.offsets_lost = counter("offsets_lost", "Offsets that retention deleted before they were read.")
        self.aborts = counter("aborts", "Batches that were aborted and tried again.")
        self.rebalances = counter("rebalances", "Changes to this worker's partitions.", "kind")
        self.last_poll = gauge("last_poll_timestamp_seconds", "When the loop last turned, or the worker started.")
        self.ready = gauge("ready", "1 while /readyz succeeds.")

        self.last_poll.set_to_current_time()
        _start_at_zero(self.notes, ("processed", "retracted", "dead"), feed_names(feeds))
        _start_at_zero(self.notes, ("skipped",), (OTHER,))
        _start_at_zero(self.dead_letters, (*get_args(Reason), *get_args(WorkerReason)))
        _start_at_zero(self.audited, VERDICTS)
        _start_at_zero(self.reloads, ("loaded", "refused"))
        _start_at_zero(self.rebalances, ("assigned", "revoked", "lost"))

    def serve(self, pipeline: Pipeline) -> None:
        """Results count under this pipeline's bundle from now on."""
        bundle, feeds = pipeline.bundle, feed_names(self._feeds)
        self._bundles = [*(known for known in self._bundles if known != bundle.id), bundle.id]
        if len(self._bundles) > _BUNDLES_KEPT:
            oldest = self._bundles.pop(0)
            for metric in self._by_bundle:
                metric.remove_by_labels({"bundle": oldest})
        _start_at_zero(self.entities, bundle.labels, VERDICTS, [bundle.id], feeds)
        _start_at_zero(self.expected_false, bundle.labels, VERDICTS, [bundle.id], feeds)
        _start_at_zero(self.term_entities, bundle.labels, VERDICTS, [bundle.id], feeds)
        _start_at_zero(self.with_fact, ("concept", "result"), bundle.labels, [bundle.id], feeds)
        _start_at_zero(self.probability, bundle.labels, [bundle.id], feeds)
        _start_at_zero(self.tokens, [bundle.id], feeds)
        self.bundle_info.clear()
        self.bundle_info.labels(bundle.id, pipeline.backend).set(1)
        self.budget.labels(bundle.id).set(bundle.manifest.budget)
        for label, reference in bundle.manifest.reference.items():
            self.reference_density.labels(label, bundle.id).set(reference.entities_per_1000_tokens)
            self.reference_weak_rate.labels(label, bundle.id).set(reference.weak_rate)
            self.reference_precision.labels(label, bundle.id).set(reference.precision)
            for bound, share in zip(PROBABILITY_BUCKETS, accumulate(reference.probability_shares), strict=True):
                self.reference_probability.labels(label, bundle.id, str(bound)).set(share)

    def count_results(self, tally: Tally) -> None:
        bundle = self._bundles[-1]
        for (label, verdict, feed), number in tally.term_entities.items():
            self.term_entities.labels(label, verdict, bundle, feed).inc(number)
        for (fact, label, feed), number in tally.facts.items():
            self.with_fact.labels(fact, label, bundle, feed).inc(number)
        for (label, verdict, feed), values in tally.probabilities.items():
            self.entities.labels(label, verdict, bundle, feed).inc(len(values))
            self.expected_false.labels(label, verdict, bundle, feed).inc(max(len(values) - sum(values), 0))
            observe = self.probability.labels(label, bundle, feed).observe
            for value in values:
                observe(value)
        for feed, number in tally.tokens.items():
            self.tokens.labels(bundle, feed).inc(number)
        for (outcome, feed), number in tally.notes.items():
            self.notes.labels(outcome, feed).inc(number)

    def count_dead_letter(self, reason: str, source: str | None) -> None:
        self.dead_letters.labels(reason).inc()
        self.notes.labels("dead", feed_of(source, self._feeds)).inc()

    def count_skipped(self, number: int) -> None:
        self.notes.labels("skipped", OTHER).inc(number)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return self._tracked(Counter(name, meaning, labels, self._prefix, registry=self.registry), labels)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return self._tracked(Gauge(name, meaning, labels, self._prefix, registry=self.registry), labels)

    def _histogram(self, name: str, meaning: str, buckets: Sequence[float], *labels: str) -> Histogram:
        return self._tracked(
            Histogram(name, meaning, labels, self._prefix, registry=self.registry, buckets=buckets), labels
        )

    def _tracked(self, metric: Metric, labels: Sequence[str]) -> Metric:
        if "bundle" in labels:
            self._by_bundle.append(metric)
        return metric


def _start_at_zero(metric: Counter | Histogram, *values: Sequence[str]) -> None:
    for labels in product(*values):
        metric.labels(*labels)
