"""Writes a result as the events of the strong and the weak topic."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from notesieve.consumer.parts import ResultTooLarge, in_parts
from notesieve.consumer.results import Entity, Result, Summary
from notesieve.shared.events import EntityEvent, Note, ResultEvent, SummaryEvent, Verdict
from notesieve.shared.keys import replaced_id

__all__ = ["VERDICTS", "Outline", "ResultTooLarge", "digest", "encode", "outlines", "result_events", "revision_of"]

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)


@dataclass(frozen=True, slots=True)
class Outline:
    """This is an event whose entities are built one at a time, since all of a long note's would not fit in memory."""

    head: ResultEvent  # with no entities
    entities: Sequence[Entity]

    def id_of(self, entity: Entity) -> str:
        return entity_id(self.head.result_id, entity)

    def event_of(self, entity: Entity) -> EntityEvent:
        return EntityEvent.model_validate(_entity_fields(self.head.result_id, entity), from_attributes=True)

    def entity_events(self) -> Iterator[EntityEvent]:
        return map(self.event_of, self.entities)

    def whole(self) -> ResultEvent:
        return self.head.model_copy(update={"entities": list(self.entity_events())})


def result_events(
    result: Result, *, bundle: str, backend: str, timestamp_ms: int, include_text: bool = False
) -> list[ResultEvent]:
    """Gives the events of `outlines`, whole."""
    found = outlines(result, bundle=bundle, backend=backend, timestamp_ms=timestamp_ms, include_text=include_text)
    return [outline.whole() for outline in found]


def encode(event: ResultEvent, max_bytes: int) -> list[bytes]:
    """Gives a whole event as UTF-8 JSON, in as many parts as it takes to keep each within `max_bytes`."""
    return [bytes(part) for part in in_parts(event, event.entities, max_bytes)]


def outlines(
    result: Result, *, bundle: str, backend: str, timestamp_ms: int, include_text: bool = False
) -> list[Outline]:
    """Returns the note's strong and weak events, and then those that retract a note that it replaces.

    `timestamp_ms` is the Kafka timestamp of the note's record, or what stands in for it: the revision of a note that
    has none.
    """
    note = result.note
    revision = revision_of(note, timestamp_ms)
    events = _pair(result, revision, bundle, backend, include_text)
    if old_id := replaced_id(note):
        replaced = Note(
            note_id=old_id,
            source=note.source,
            patient_id=note.patient_id,
            timestamp=note.timestamp,
            status="retracted",
            metadata={"replaced_by": note.note_id},
        )
        # A feed may count each note's revisions from 1, so the new note's could lose to the old one's last.
        withdrawn = Result(replaced, entities=(), tokens=0, annotators=result.annotators)
        events += _pair(withdrawn, max(revision, timestamp_ms), bundle, backend, include_text)
    return events


def revision_of(note: Note, timestamp_ms: int) -> int:
    return timestamp_ms if note.revision is None else note.revision


def digest(*values: str | int | None) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:32]


def entity_id(result_id: str, entity: Entity) -> str:
    return hashlib.sha256(f"{result_id} {entity.start} {entity.end} {entity.label}".encode()).hexdigest()[:32]


def _pair(result: Result, revision: int, bundle: str, backend: str, include_text: bool) -> list[Outline]:
    note = result.note
    text_sha256 = hashlib.sha256(note.text.encode()).hexdigest()
    # A retraction may repeat the revision and the text of the result that it withdraws, but must not share its id.
    content = "retracted" if note.status == "retracted" else text_sha256
    result_id = digest(note.source, note.note_id, revision, content, bundle)
    common = {
        "result_id": result_id,
        "part": 1,
        "parts": 1,
        "note_id": note.note_id,
        "source": note.source,
        "revision": revision,
        "patient_id": note.patient_id,
        "note_type": note.note_type,
        "timestamp": note.timestamp,
        "status": note.status,
        "appends": note.appends,
        "metadata": note.metadata,
        "bundle": bundle,
        "backend": backend,
        "annotators": result.annotators,
        "text_sha256": text_sha256,
        "text": note.text if include_text else None,
    }
    summaries = {"strong": result.summary and _summary_fields(result_id, result.summary), "weak": None}
    return [
        Outline(
            ResultEvent.model_validate({**common, "verdict": verdict, "summary": summaries[verdict], "entities": []}),
            [entity for entity in result.entities if entity.verdict == verdict],
        )
        for verdict in VERDICTS
    ]


def _summary_fields(result_id: str, summary: Summary) -> dict[str, Any]:
    stated = {name: getattr(summary, name) for name in SummaryEvent.model_fields}
    return stated | {"entities": [entity_id(result_id, entity) for entity in summary.entities]}


def _entity_fields(result_id: str, entity: Entity) -> dict[str, Any]:
    return {
        "id": entity_id(result_id, entity),
        "label": entity.label,
        "text": entity.text,
        "start": entity.start,
        "end": entity.end,
        "probability": entity.probability,
        "ner_score": entity.ner_score,
        "assertion": entity.assertion,
        "section": entity.section,
        "path": tuple(entity.path) if entity.path or entity.verdict == "weak" else None,
        "reasons": entity.reasons,
        "origin": entity.origin,
        "attributes": entity.attributes,
        "concepts": entity.concepts,
    }
