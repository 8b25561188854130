"""Notes to results. A note that raises is found by halving the batch, and costs its batch-mates nothing."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.worker.errors import WorkerFault
from notesieve.consumer.worker.records import Failure, Received
from notesieve.shared.errors import BackendError
from notesieve.shared.events import Note
from notesieve.shared.logs import describe, get_logger

log = get_logger(__name__)


@dataclass(slots=True)
class Inferred:
    results: list[tuple[Received, Result]] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # by stage
    cache_hits: int = 0
    cache_misses: int = 0


def infer(pipeline: Pipeline, notes: Sequence[Received]) -> Inferred:
    inferred = Inferred()
    if notes:
        _infer_into(inferred, pipeline, notes)
    return inferred


def check_pipeline(pipeline: Pipeline) -> None:
    """Run before any note is blamed: raises if the pipeline fails on a plain one too."""
    # The number keeps the cache from answering in the model's place.
    probe = Note(note_id="probe", text=f"Tamoxifen was stopped for pneumonia on day {time.time_ns()}.")
    try:
        pipeline.process([probe])
    except BackendError:
        raise
    except Exception as error:
        log.error("probe_raised", **describe(error))
        raise WorkerFault(f"the pipeline raises {type(error).__name__} even on a plain test note") from None


def _infer_into(inferred: Inferred, pipeline: Pipeline, notes: Sequence[Received]) -> None:
    try:
        processed = pipeline.process([received.note for received in notes])
    except BackendError:
        raise
    except Exception as error:
        raised = describe(error)  # the exception itself would keep the failed batch's arrays alive
    else:
        inferred.results += zip(notes, processed.results, strict=True)
        inferred.cache_hits += processed.cache_hits
        inferred.cache_misses += processed.cache_misses
        for stage, seconds in processed.seconds.items():
            inferred.seconds[stage] += seconds
        return
    if len(notes) > 1:
        middle = len(notes) // 2
        _infer_into(inferred, pipeline, notes[:middle])
        _infer_into(inferred, pipeline, notes[middle:])
    else:
        check_pipeline(pipeline)
        log.error("note_raised", partition=notes[0].record.partition, offset=notes[0].record.offset, **raised)
        inferred.failures.append(notes[0].failure("processing_failed", f"the pipeline raised {raised['error']}"))
