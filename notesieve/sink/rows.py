"""Turns a whole event into rows of the tables."""

import hashlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

from pydantic_core import to_json

from notesieve.shared.events import ResultEvent, SummaryEvent
from notesieve.shared.keys import identity_key

Row = dict[str, Any]

_NO_SUMMARY = SummaryEvent()


def note_key(event: ResultEvent) -> str:
    """Returns a hash of the note's identity, which itself makes a poor key: half of it may be null, and it is long."""
    return hashlib.sha256(identity_key(event.source, event.note_id)).hexdigest()[:32]


def note_row(event: ResultEvent, key: str, stored_at: datetime) -> Row:
    offset = event.timestamp.utcoffset() if event.timestamp else None
    return {
        "note_key": key,
        "source": event.source,
        "note_id": event.note_id,
        "patient_id": event.patient_id,
        "revision": event.revision,
        "note_type": event.note_type,
        "timestamp": clock_time(event),
        "utc_offset_minutes": None if offset is None else offset // timedelta(minutes=1),
        "status": event.status,
        "appends": event.appends,
        "metadata": to_json(without_nul(event.metadata), inf_nan_mode="null").decode(),
        "text": event.text,
        **summary_cells(event),
        "result_id": event.result_id,
        "bundle": event.bundle,
        "annotators": event.annotators,
        "text_sha256": event.text_sha256,
        "stored_at": stored_at,
    }


def clock_time(event: ResultEvent) -> datetime | None:
    """Returns the time as the sender wrote it. Many feeds give no zone, so one column can't hold instants."""
    return event.timestamp and event.timestamp.replace(tzinfo=None)


def summary_cells(event: ResultEvent) -> Row:
    cells = (event.summary or _NO_SUMMARY).model_dump(exclude={"entities"})
    cells["stage_group"] = cells.pop("group")  # GROUP is a word of SQL's own
    return cells


def entity_rows(event: ResultEvent, key: str) -> Iterator[Row]:
    in_summary = set((event.summary or _NO_SUMMARY).entities)
    for entity in event.entities:
        yield {
            "note_key": key,
            "verdict": event.verdict,
            "entity_id": entity.id,
            "source": event.source,
            "note_id": event.note_id,
            "patient_id": event.patient_id,
            "label": entity.label,
            "text": entity.text,
            "start": entity.start,
            "end": entity.end,
            "assertion": entity.assertion,
            "section": entity.section,
            "probability": entity.probability,
            "ner_score": entity.ner_score,
            "origin": entity.origin,
            "reasons": " ".join(entity.reasons) or None,
            "in_summary": entity.id in in_summary,
            "entity_number": _number_of(entity.id),
        }


def attribute_rows(event: ResultEvent) -> Iterator[Row]:
    for entity in event.entities:
        for attribute in entity.attributes:
            yield {"entity_id": entity.id, "entity_verdict": event.verdict, **vars(attribute)}


def concept_rows(event: ResultEvent) -> Iterator[Row]:
    for entity in event.entities:
        for concept in entity.concepts:
            yield {"entity_id": entity.id, "entity_verdict": event.verdict, **vars(concept)}


def without_nul(value: Any) -> Any:
    """Puts U+FFFD for each NUL, which PostgreSQL can't hold and SQLite's functions stop at. Offsets stay right."""
    if isinstance(value, dict):
        return {without_nul(name): without_nul(item) for name, item in value.items()}
    if isinstance(value, list):
        return [without_nul(item) for item in value]
    return value.replace("\0", "\ufffd") if isinstance(value, str) else value


def _number_of(entity_id: str) -> int:
    """Returns 62 bits of a hash. OMOP wants a number for an id, and the view adds a concept's id to this one."""
    return int.from_bytes(hashlib.blake2b(entity_id.encode(), digest_size=8).digest()) >> 2
