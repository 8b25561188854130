"""A result as the events of the strong and the weak topic."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from notesieve.consumer.results import Entity, Result, Summary
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import EntityEvent, Note, ResultEvent, SummaryEvent, Verdict

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
_WIDEST_PART_NUMBER = 999_999
_LEAST_ROOM = 64  # bytes left in a part for entities and text, below which splitting is hopeless


class ResultTooLarge(NotesieveError):
    """What every part must repeat, or one entity, is larger than a record may be."""


def result_events(
    result: Result, *, bundle: str, backend: str, timestamp_ms: int, include_text: bool = False
) -> list[ResultEvent]:
    """The note's strong and weak events, whole, and then those that retract a note that it replaces.

    `timestamp_ms` is the Kafka timestamp of the note's record, or what stands in for it: the revision of a note that
    has none.
    """
    note = result.note
    revision = revision_of(note, timestamp_ms)
    events = _pair(result, revision, bundle, backend, include_text)
    if note.replaces and note.replaces != note.note_id and note.status != "retracted":
        replaced = Note(
            note_id=note.replaces,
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


def _pair(result: Result, revision: int, bundle: str, backend: str, include_text: bool) -> list[ResultEvent]:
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
    fields: dict[Verdict, list[dict[str, Any]]] = {verdict: [] for verdict in VERDICTS}
    for entity in result.entities:
        fields[entity.verdict].append(_entity_fields(result_id, entity))
    # One call for each event builds its nested models without returning to Python.
    summaries = {"strong": result.summary and _summary_fields(result_id, result.summary), "weak": None}
    return [
        ResultEvent.model_validate(
            {**common, "verdict": key, "summary": summaries[key], "entities": fields[key]}, from_attributes=True
        )
        for key in VERDICTS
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
        "path": entity.path if entity.path or entity.verdict == "weak" else None,
        "reasons": entity.reasons,
        "origin": entity.origin,
        "attributes": entity.attributes,
        "concepts": entity.concepts,
    }


def encode(event: ResultEvent, max_bytes: int) -> list[bytes]:
    """The event as UTF-8 JSON, in as many numbered parts as it takes to keep each within `max_bytes`.

    The parts' `entities`, joined in order, are the event's; and so is their `text`, where the event has one.
    """
    whole = _json(event)
    if len(whole) <= max_bytes:
        return [whole]
    blank: dict[str, Any] = {"entities": [], "text": None if event.text is None else ""}
    widest = {"part": _WIDEST_PART_NUMBER, "parts": _WIDEST_PART_NUMBER}
    room = max_bytes - len(_json(event.model_copy(update=blank | widest)))
    if room < _LEAST_ROOM:
        raise ResultTooLarge(f"the note's ids and metadata alone fill a record of {max_bytes} bytes")
    contents: list[dict[str, Any]] = [{"entities": run} for run in _entity_runs(event.entities, room)]
    contents += [{"text": piece} for piece in _text_pieces(event.text or "", room)]
    return [
        _json(event.model_copy(update={**blank, **content, "part": number, "parts": len(contents)}))
        for number, content in enumerate(contents, start=1)
    ]


def _entity_runs(entities: Sequence[EntityEvent], room: int) -> Iterator[list[EntityEvent]]:
    run: list[EntityEvent] = []
    used = 0
    for entity in entities:
        size = len(_json(entity)) + len(",")
        if size > room:
            raise ResultTooLarge(f"one entity takes {size} bytes, and a record has room for {room}")
        if used + size > room:
            yield run
            run, used = [], 0
        run.append(entity)
        used += size
    if run:
        yield run


def _text_pieces(text: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = min(room, len(text) - start)
        # In JSON a character takes from one to six bytes.
        while (size := len(json.dumps(text[start : start + length], ensure_ascii=False).encode())) > room:
            length = length * room // size
        yield text[start : start + length]
        start += length


def _json(event: ResultEvent | EntityEvent) -> bytes:
    return event.__pydantic_serializer__.to_json(event)
