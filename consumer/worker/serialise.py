"""Turns a result into records, each within its topic's limit, before any transaction is open."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from notesieve.consumer.events import Outline, outlines
from notesieve.consumer.parts import in_parts
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.audit import audit_events
from notesieve.consumer.worker.records import Outgoing
from notesieve.shared.encodings.events import Encoder
from notesieve.shared.events import Verdict
from notesieve.shared.keys import identity_key
from notesieve.shared.settings import Settings


@dataclass(frozen=True, slots=True)
class Outlets:
    """This says where records go, and by topic how they are encoded and how many bytes they may take."""

    settings: Settings
    encoders: Mapping[str, Encoder]
    limits: Mapping[str, int]


@dataclass(frozen=True, slots=True)
class Serialised:
    records: list[Outgoing]
    audited: list[Verdict]  # of the entities that went to the audit topic


def serialise(result: Result, timestamp_ms: int, pipeline: Pipeline, outlets: Outlets, watch: Stopwatch) -> Serialised:
    """Returns all of a note's records, or raises."""
    settings, topic = outlets.settings, outlets.settings.audit_topic
    events = outlines(
        result,
        bundle=pipeline.bundle.id,
        backend=pipeline.backend,
        timestamp_ms=timestamp_ms,
        include_text=settings.include_text,
    )
    records = [record for event in events for record in _records(event, outlets, watch)]
    audited: list[Verdict] = []
    for audit in audit_events(result, events, pipeline.bundle, settings):
        key, value = audit.entity.id.encode(), outlets.encoders[topic].encode(audit)
        room = outlets.limits[topic] - len(key)
        if len(value) > room:  # it can be reviewed without them
            value = outlets.encoders[topic].encode(audit.model_copy(update={"definitions": None}))
        if len(value) <= room:  # a sample is not worth a note
            records.append(Outgoing(topic, key, value))
            audited.append(audit.verdict)
    return Serialised(records, audited)


def _records(event: Outline, outlets: Outlets, watch: Stopwatch) -> Iterator[Outgoing]:
    head = event.head
    topic = outlets.settings.strong_topic if head.verdict == "strong" else outlets.settings.weak_topic
    key = identity_key(head.source, head.note_id)
    room = outlets.limits[topic] - len(key)
    parts = in_parts(head, event.entity_events(), room, watch.checkpoint, outlets.encoders[topic])
    return (Outgoing(topic, key, part) for part in parts)
