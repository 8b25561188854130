"""Results and failures to records, each within its topic's limit, before any transaction is open."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from notesieve.consumer.events import Outline, outlines
from notesieve.consumer.parts import ResultTooLarge, in_parts
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.audit import audit_events
from notesieve.consumer.worker.dead_letters import dead_letters
from notesieve.consumer.worker.decode import Decoded
from notesieve.consumer.worker.infer import Inferred
from notesieve.consumer.worker.records import Failure, Outgoing, Received
from notesieve.shared.encodings.events import Encoder
from notesieve.shared.events import Verdict
from notesieve.shared.keys import identity_key
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.settings import Settings

log = get_logger(__name__)


@dataclass(frozen=True, slots=True)
class Outlets:
    """This says, by topic, how many bytes a record may take and how it is encoded."""

    limit: Callable[[str], int]
    encoders: Mapping[str, Encoder]


@dataclass(slots=True)
class Outputs:
    failures: list[Failure]
    records: list[Outgoing] = field(default_factory=list)
    served: list[tuple[Received, Result]] = field(default_factory=list)
    audited: Counter[Verdict] = field(default_factory=Counter)


def serialise(
    decoded: Decoded, inferred: Inferred, pipeline: Pipeline, settings: Settings, outlets: Outlets, watch: Stopwatch
) -> Outputs:
    outputs = Outputs(decoded.failures + inferred.failures)
    for received, result in inferred.results:
        try:
            _add_result(outputs, received, result, pipeline, settings, outlets, watch)
        except ResultTooLarge as error:
            outputs.failures.append(received.failure("result_too_large", str(error)))
        except MemoryError:  # the worker's lack, and not the note's fault
            raise
        except Exception as error:
            record = received.record
            log.error("result_raised", partition=record.partition, offset=record.offset, **describe(error))
            message = f"writing its result raised {type(error).__name__}"
            outputs.failures.append(received.failure("processing_failed", message))
    served = [received for received, _ in outputs.served]
    topic = settings.dead_topic
    outputs.records += dead_letters(outputs.failures, served, topic, outlets.limit(topic), outlets.encoders[topic])
    return outputs


def _add_result(
    outputs: Outputs,
    received: Received,
    result: Result,
    pipeline: Pipeline,
    settings: Settings,
    outlets: Outlets,
    watch: Stopwatch,
) -> None:
    """Adds all of a note's records, or raises and adds none."""
    events = outlines(
        result,
        bundle=pipeline.bundle.id,
        backend=pipeline.backend,
        timestamp_ms=received.record.timestamp,
        include_text=settings.include_text,
    )
    records = [record for event in events for record in _records(event, settings, outlets, watch)]
    audited: list[Verdict] = []
    for audit in audit_events(result, events, pipeline.bundle, settings):
        key, value = audit.entity.id.encode(), outlets.encoders[settings.audit_topic].encode(audit)
        if len(key) + len(value) <= outlets.limit(settings.audit_topic):  # a sample is not worth a note
            records.append(Outgoing(settings.audit_topic, key, value))
            audited.append(audit.verdict)
    outputs.records += records
    outputs.served.append((received, result))
    outputs.audited.update(audited)


def _records(event: Outline, settings: Settings, outlets: Outlets, watch: Stopwatch) -> Iterator[Outgoing]:
    head = event.head
    topic = settings.strong_topic if head.verdict == "strong" else settings.weak_topic
    key = identity_key(head.source, head.note_id)
    room = outlets.limit(topic) - len(key)
    parts = in_parts(head, event.entity_events(), room, watch.checkpoint, outlets.encoders[topic])
    return (Outgoing(topic, key, part) for part in parts)
