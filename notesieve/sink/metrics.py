"""Holds the sink's metrics, and its answers to /healthz and /readyz."""

import time
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector

from notesieve.sink.cursor import Loss

_PREFIX = "notesieve_sink"


class Health:
    """Liveness follows the loop, and readiness the database and the broker. Waiting for either is no stall."""

    def __init__(self, stall_seconds: float) -> None:
        self._stall_seconds = stall_seconds
        self._last_beat = time.monotonic()
        self.problem: str | None = "starting"
        self.stopping = False

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def why_not_live(self) -> str | None:
        return "the loop has stalled" if time.monotonic() - self._last_beat > self._stall_seconds else None

    def why_not_ready(self) -> str | None:
        return "stopping" if self.stopping else self.problem or self.why_not_live()


class Metrics:
    def __init__(self, health: Health) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        counter, gauge = self._counter, self._gauge

        self.events = counter("events", "Whole events handled, whether they stood or were outdated.")
        self.entities = counter("entities", "Entities in those events.")
        self.lost = counter("records_lost", "Records that will never reach the tables.", "reason")
        self.retries = counter("retries", "Times that the sink went back to the database for its position.")
        self.lag = gauge("lag", "Offsets not yet stored, in this sink's partitions.", "topic", "partition")
        gauge("ready", "1 while /readyz succeeds.").set_function(lambda: health.why_not_ready() is None)

        for reason in get_args(Loss):  # `rate()` can't see the step by which a series first appears
            self.lost.labels(reason)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(name, meaning, labels, _PREFIX, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, _PREFIX, registry=self.registry)
