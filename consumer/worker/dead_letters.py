"""Turns failures into dead letters that fit in a record and can be replayed."""

from collections.abc import Iterator, Sequence
from typing import Any

from notesieve.consumer.worker.records import Failure, Outgoing, Received, Record
from notesieve.consumer.worker.serialise import Outlets
from notesieve.shared.encodings.events import Encoder
from notesieve.shared.stream_events import DeadLetter

_SHORT_MESSAGE = 80


def dead_letters(failures: Sequence[Failure], served: Sequence[Received], outlets: Outlets) -> Iterator[Outgoing]:
    """Only a record's first dead letter carries it, or a record of many bad notes would be copied for each."""
    topic = outlets.settings.dead_topic
    seen: set[Record] = set()
    for failure in failures:
        record = failure.record
        extras: dict[str, Any] = {}
        if record not in seen:
            seen.add(record)
            published = record.published | {received.digest for received in served if received.record is record}
            extras = {"published": sorted(published), "key": record.key, "original": record.value}
        key = f"{record.partition}:{record.offset}".encode()
        yield Outgoing(topic, key, _fitted(failure, extras, outlets.limits[topic] - len(key), outlets.encoders[topic]))


def _fitted(failure: Failure, extras: dict[str, Any], limit: int, encoder: Encoder) -> bytes:
    """Sheds what a replay can best do without, until the letter fits. The origin always stays."""
    letter = DeadLetter(
        origin=failure.record.origin,
        reason=failure.reason,
        message=failure.message,
        source=failure.source,
        note_id=failure.note_id,
        revision=failure.revision,
        **extras,
    )
    cuts: list[dict[str, Any]] = [
        {"key": None, "original": None},
        {"published": []},
        {"source": None, "note_id": None, "message": failure.message[:_SHORT_MESSAGE]},
    ]
    while len(value := encoder.encode(letter)) > limit and cuts:
        letter = letter.model_copy(update=cuts.pop(0))
    return value
