"""Counts and logs a batch. It runs after the commit, so that a batch that was tried again counts once."""

import time
from collections import Counter

from notesieve.consumer.metrics import Metrics
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.decode import Decoded
from notesieve.consumer.worker.infer import Inferred
from notesieve.consumer.worker.quarantine import Batch
from notesieve.shared.logs import get_logger

log = get_logger(__name__)


def count(metrics: Metrics, batch: Batch, decoded: Decoded, inferred: Inferred, watch: Stopwatch) -> None:
    now, failures = time.time(), decoded.failures + inferred.failures
    for received in inferred.served:
        if not received.record.replayed:
            metrics.latency.observe(max(now - received.record.timestamp / 1000, 0))
    for verdict, number in Counter(inferred.audited).items():
        metrics.audited.labels(verdict).inc(number)
    for stage, seconds in watch.seconds.items():
        metrics.stage_seconds.labels(stage).observe(seconds)
    metrics.batch_size.observe(len(batch.records))
    metrics.cache_hits.inc(inferred.cache_hits)
    metrics.cache_misses.inc(inferred.cache_misses)
    metrics.count_skipped(decoded.skipped)
    for failure in failures:
        metrics.count_dead_letter(failure.reason, failure.source)
        log.warning(
            "dead_letter", reason=failure.reason, partition=failure.record.partition, offset=failure.record.offset
        )
    metrics.count_results(inferred.tally)
    log.debug("batch_committed", records=len(batch.records), notes=len(inferred.served), failed=len(failures))
