"""Turns notes into their events' records, on the pool's processes. A note that fails costs its batch-mates nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.metrics.tally import Tally
from notesieve.consumer.parts import ResultTooLarge
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool import Pool, Stamped
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.records import Failure, Outgoing, Received
from notesieve.consumer.worker.serialise import Outlets, Serialised, serialise
from notesieve.shared.events import Verdict
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.stream_events import WorkerReason

log = get_logger(__name__)


@dataclass(slots=True)
class Inferred:
    served: list[Received] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    records: list[Outgoing] = field(default_factory=list)
    audited: list[Verdict] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    cache_hits: int = 0
    cache_misses: int = 0


@dataclass(frozen=True, slots=True)
class _Failed:
    """This says why a note has no records. Only the main process knows where the note came from, so it logs."""

    reason: WorkerReason
    message: str
    log_event: str | None = None
    log_fields: dict[str, object] = field(default_factory=dict)


def infer(pool: Pool, notes: Sequence[Received], outlets: Outlets, watch: Stopwatch, *, here: bool = False) -> Inferred:
    """With `here`, the pool's children take no part."""
    inferred, cache = Inferred(), pool.pipeline.cache
    hits, misses = cache.hits, cache.misses
    stamped = [Stamped(received.note, received.record.timestamp) for received in notes]
    outcomes: list[Serialised | _Failed] = []
    for some, tally in pool.map(partial(_serve_share, outlets), stamped, watch, here=here):
        outcomes += some
        inferred.tally.add(tally)
    inferred.cache_hits, inferred.cache_misses = cache.hits - hits, cache.misses - misses
    for received, outcome in zip(notes, outcomes, strict=True):
        if isinstance(outcome, Serialised):
            inferred.served.append(received)
            inferred.records += outcome.records
            inferred.audited += outcome.audited
            continue
        inferred.failures.append(received.failure(outcome.reason, outcome.message))
        if outcome.log_event:
            record = received.record
            log.error(outcome.log_event, partition=record.partition, offset=record.offset, **outcome.log_fields)
    return inferred


def _serve_share(
    outlets: Outlets, pipeline: Pipeline, notes: Sequence[Stamped], watch: Stopwatch
) -> tuple[list[Serialised | _Failed], Tally]:
    """This may run in a child. It returns bytes and counts, as unpickling results would hold up the main process."""
    results = process_isolated(pipeline, [each.note for each in notes], watch)
    outcomes, tally = [], Tally()
    with watch.stage("serialise"):
        for each, result in zip(notes, results, strict=True):
            outcomes.append(outcome := _outcome(result, each.timestamp_ms, pipeline, outlets, watch))
            if isinstance(result, Result) and isinstance(outcome, Serialised):
                tally.count(result, outlets.settings.feeds)
    return outcomes, tally


def _outcome(
    result: Result | Raised, timestamp_ms: int, pipeline: Pipeline, outlets: Outlets, watch: Stopwatch
) -> Serialised | _Failed:
    if isinstance(result, Raised):
        return _Failed("processing_failed", result.message, "note_raised", result.fields)
    try:
        return serialise(result, timestamp_ms, pipeline, outlets, watch)
    except ResultTooLarge as error:
        return _Failed("result_too_large", str(error))
    except MemoryError:  # the worker's lack, and not the note's fault
        raise
    except Exception as error:
        message = f"writing its result raised {type(error).__name__}"
        return _Failed("processing_failed", message, "result_raised", describe(error))
