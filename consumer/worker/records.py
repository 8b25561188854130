"""These pass from one step of the loop to the next."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from confluent_kafka import Message

from notesieve.consumer.events import digest, revision_of
from notesieve.consumer.parts import Part
from notesieve.shared.encodings.framing import value_of
from notesieve.shared.events import Note
from notesieve.shared.feeds import Reason
from notesieve.shared.stream_events import Origin, WorkerReason

# A replay's headers: the first timestamp, which a topic on log-append time would overwrite, and the notes to skip.
TIMESTAMP_HEADER = "notesieve-timestamp"
PUBLISHED_HEADER = "notesieve-published"


@dataclass(frozen=True, slots=True, eq=False)
class Record:
    """This is a record of the notes topic."""

    topic: str
    partition: int
    offset: int
    timestamp: int
    key: bytes | None = field(repr=False)
    value: bytes | None = field(repr=False)
    replayed: bool = False
    published: frozenset[str] = frozenset()

    @classmethod
    def of(cls, message: Message) -> Self:
        headers = {name: value for name, value in dict(message.headers() or ()).items() if isinstance(value, bytes)}
        first_timestamp = headers.get(TIMESTAMP_HEADER, b"")
        replayed = first_timestamp.isdigit() and len(first_timestamp) < len(str(2**63))
        return cls(
            topic=message.topic() or "",
            partition=message.partition() or 0,
            offset=message.offset() or 0,
            timestamp=int(first_timestamp) if replayed else max(message.timestamp()[1], 0),
            key=message.key(),
            value=value_of(message),
            replayed=replayed,
            published=frozenset(headers.get(PUBLISHED_HEADER, b"").decode(errors="replace").split()),
        )

    @property
    def origin(self) -> Origin:
        return Origin(topic=self.topic, partition=self.partition, offset=self.offset, timestamp=self.timestamp)


@dataclass(frozen=True, slots=True)
class Failure:
    """This says why a record, or a note in it, becomes a dead letter."""

    record: Record
    reason: Reason | WorkerReason
    message: str
    source: str | None = field(default=None, repr=False)
    note_id: str | None = field(default=None, repr=False)
    revision: int | None = None


@dataclass(frozen=True, slots=True)
class Received:
    """This pairs a note with the record that it came in."""

    record: Record
    note: Note = field(repr=False)

    @property
    def revision(self) -> int:
        return revision_of(self.note, self.record.timestamp)

    @property
    def digest(self) -> str:
        return digest(self.note.source, self.note.note_id, self.revision, self.note.status, self.note.text)

    def failure(self, reason: WorkerReason, message: str) -> Failure:
        return Failure(self.record, reason, message, self.note.source, self.note.note_id, self.revision)


class Outgoing(NamedTuple):
    topic: str
    key: bytes | None
    value: bytes | Part
    headers: dict[str, str | bytes | None] | None = None
    timestamp: int = 0  # librdkafka's word for "now"
