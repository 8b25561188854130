"""Notes to results. A note that raises becomes a failure, and costs its batch-mates nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.records import Failure, Received
from notesieve.shared.logs import get_logger

log = get_logger(__name__)


@dataclass(slots=True)
class Inferred:
    results: list[tuple[Received, Result]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    cache_hits: int = 0
    cache_misses: int = 0


def infer(pipeline: Pipeline, notes: Sequence[Received], watch: Stopwatch) -> Inferred:
    if not notes:
        return Inferred()
    hits, misses = pipeline.cache.hits, pipeline.cache.misses
    outcomes = process_isolated(pipeline, [received.note for received in notes], watch)
    inferred = Inferred(cache_hits=pipeline.cache.hits - hits, cache_misses=pipeline.cache.misses - misses)
    for received, outcome in zip(notes, outcomes, strict=True):
        if isinstance(outcome, Raised):
            record = received.record
            log.error("note_raised", partition=record.partition, offset=record.offset, **outcome.fields)
            inferred.failures.append(received.failure("processing_failed", outcome.message))
        else:
            inferred.results.append((received, outcome))
    return inferred
