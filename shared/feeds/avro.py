"""Reads notes from Avro records, of our schema or of a site's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic_core import from_json, to_jsonable_python

from notesieve.shared.encodings.framing import Framed, SchemaId, SchemaLookup, Unusable
from notesieve.shared.encodings.schemas import NAMESPACE
from notesieve.shared.events import Note
from notesieve.shared.feeds.columns import ReadOptions, find_columns, fold
from notesieve.shared.feeds.dates import parse_time
from notesieve.shared.feeds.notes import make_note
from notesieve.shared.feeds.outcomes import FeedError, Unreadable
from notesieve.shared.settings import AvroNoteSettings

_OUR_SCHEMA = f"{NAMESPACE}.{Note.__name__}"
_EPOCH = datetime.fromtimestamp(0, UTC)


def no_registry(_schema_id: SchemaId) -> Unusable:
    cause = "the record has a Schema Registry prefix and is Avro or Protobuf"
    return Unusable("unsupported_format", f"{cause}; for Avro, give --schema-registry URL")


@dataclass(frozen=True, slots=True)
class AvroNotes:
    """This says where schemas are found, and what a site calls a note's fields."""

    schemas: SchemaLookup = no_registry
    names: AvroNoteSettings = field(default_factory=AvroNoteSettings)

    def read(self, framed: Framed) -> Note | Unreadable:
        """Raises Undecodable where the body is not Avro of the schema that it names."""
        schema = self.schemas(framed.schema_id)
        record = schema.read(framed.body)
        if not isinstance(record, dict):
            return Unreadable("invalid_note", "a note should be an Avro record")
        fields = record if schema.name == _OUR_SCHEMA else self._renamed(record)
        try:
            _require_fields(fields)
            return make_note({name: _plain(name, value) for name, value in fields.items()})
        except FeedError as error:
            return error.outcome(fields.get("source"), fields.get("note_id"))

    def _renamed(self, record: Mapping[str, object]) -> dict[str, object]:
        ignored = set(map(fold, self.names.avro_ignore))
        options = ReadOptions(id_column=self.names.avro_id_field, text_column=self.names.avro_text_field)
        columns = find_columns((name for name in record if fold(name) not in ignored), options)
        return {ours: record[theirs] for ours, theirs in columns.items()}


def _require_fields(fields: Mapping[str, object]) -> None:
    if "note_id" not in fields:
        raise FeedError("invalid_note", "note_id: the schema has no such field; name it with --avro-id-field")
    if "text" not in fields and _plain("status", fields.get("status")) != "retracted":
        raise FeedError("invalid_note", "text: the schema has no such field; name it with --avro-text-field")


def _plain(name: str, value: object) -> object:
    """Returns a value of any Avro type as a note's field takes it."""
    match name, value:
        case _, bytes(data):
            return _plain(name, _text(name, data))
        case "metadata", _:
            return _metadata(value)
        case "timestamp", str() | int() | float():
            return parse_time(str(value), None) if str(value).strip() else None
        case "revision", datetime() as edited:  # in milliseconds, as FHIR's time of the last edit is
            return (edited.replace(tzinfo=edited.tzinfo or UTC) - _EPOCH) // timedelta(milliseconds=1)
        case "status", str(word):
            return word.lower() or None
        case _, Decimal() as number:
            return int(number) if number == number.to_integral_value() else str(number)
        case _, UUID():
            return str(value)
    return value


def _text(name: str, data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeError:
        raise FeedError("bad_encoding", f"{name}: the bytes are not valid UTF-8") from None


def _metadata(value: object) -> Any:
    """Our schema has it as JSON text. A site's may have a map or a record, with logical types in it."""
    try:
        return from_json(value or "{}") if isinstance(value, str) else to_jsonable_python(value, bytes_mode="base64")
    except ValueError:
        raise FeedError("invalid_note", "metadata: should be a map, a record, or a JSON object as text") from None
