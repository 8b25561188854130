"""Turns records into notes. One record may hold several notes, or none."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from notesieve.consumer.worker.quarantine import ATTEMPTS, Batch
from notesieve.consumer.worker.records import Failure, Received, Record
from notesieve.shared.events import Note
from notesieve.shared.feeds import Skipped, decode_record
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.feeds.history import History
from notesieve.shared.logs import describe, get_logger

log = get_logger(__name__)

_CRASHED = f"a worker died, hung or was evicted on this record {ATTEMPTS} times, with no other in hand"


@dataclass(slots=True)
class Decoded:
    notes: list[Received] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    skipped: int = 0


def decode(batch: Batch, history: History, avro: AvroNotes) -> Decoded:
    if batch.attempts < ATTEMPTS:
        return _decode(batch.records, history, avro)
    # One more attempt only reads the record, so that its dead letters can name its notes. That too may be what kills.
    decoded = _decode(batch.records, history, avro) if batch.attempts == ATTEMPTS else Decoded()
    failures = [received.failure("crashed", _CRASHED) for received in decoded.notes] + decoded.failures
    return Decoded([], failures or [Failure(batch.records[0], "crashed", _CRASHED)], decoded.skipped)


def _decode(records: Iterable[Record], history: History, avro: AvroNotes) -> Decoded:
    decoded = Decoded()
    for record in records:
        try:
            _decode_into(decoded, record, history, avro)
        except MemoryError:  # the worker's lack, and not the record's fault
            raise
        except Exception as error:
            log.error("reader_raised", partition=record.partition, offset=record.offset, **describe(error))
            decoded.failures.append(Failure(record, "processing_failed", f"reading it raised {type(error).__name__}"))
    return decoded


def _decode_into(decoded: Decoded, record: Record, history: History, avro: AvroNotes) -> None:
    for outcome in history.follow(decode_record(record.value, avro=avro)):
        if isinstance(outcome, Note):
            received = Received(record, outcome)
            if not (record.published and received.digest in record.published):
                decoded.notes.append(received)
        elif isinstance(outcome, Skipped):
            decoded.skipped += 1
        else:
            decoded.failures.append(Failure(record, outcome.reason, outcome.message, outcome.source, outcome.note_id))
