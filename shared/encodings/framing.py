"""A record that names its schema starts with byte 0 and the schema's id, or with byte 1 and its GUID."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NoReturn, Protocol
from uuid import UUID

from notesieve.shared.errors import NotesieveError

if TYPE_CHECKING:
    from confluent_kafka import Message

SchemaId = int | UUID
Fault = Literal["unknown_schema", "invalid_avro", "unsupported_format"]

_PREFIX_BYTES = {b"\0": 5, b"\1": 17}
_HEADER = "__value_schema_id"  # where Confluent's newer serialisers can put the prefix


class Undecodable(NotesieveError):
    """The record is to blame, so reading it again would not help."""

    def __init__(self, reason: Fault, message: str) -> None:
        super().__init__(message)
        self.reason: Fault = reason


class WriterSchema(Protocol):
    """This is the schema that a record names."""

    @property
    def name(self) -> str | None: ...

    def read(self, body: bytes) -> object:
        """Returns the body's value, or raises Undecodable."""


SchemaLookup = Callable[[SchemaId], WriterSchema]


@dataclass(frozen=True, slots=True)
class Unusable:
    """This stands in for a schema by which no record can be read."""

    reason: Fault
    message: str
    name: None = None

    def read(self, body: bytes) -> NoReturn:
        raise Undecodable(self.reason, self.message)


@dataclass(frozen=True, slots=True)
class Framed:
    schema_id: SchemaId
    body: bytes = field(repr=False)


def prefix_of(schema_id: int) -> bytes:
    return b"\0" + schema_id.to_bytes(4)


def unframe(data: bytes | None) -> Framed | None:
    """Returns None for a record that has no prefix."""
    if not data or len(data) <= (length := _PREFIX_BYTES.get(data[:1], len(data))):
        return None
    if data[0] == 1:
        return Framed(UUID(bytes=data[1:length]), data[length:])
    if data[1]:  # big-endian UTF-16 starts with one zero, and an id below 16 million with two
        return None
    return Framed(int.from_bytes(data[1:length]), data[length:])


def value_of(record: "Message") -> bytes | None:
    """Returns the record's value, with its prefix put back in front where that came in a header."""
    value, prefix = record.value(), dict(record.headers() or ()).get(_HEADER)
    if value and isinstance(prefix, bytes) and len(prefix) == _PREFIX_BYTES.get(prefix[:1]):
        return prefix + value
    return value
