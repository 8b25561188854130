"""Writes our events in Avro's binary encoding, and reads the records of any schema."""

import io
import json
import struct
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

from fastavro import _read_py, parse_schema, schemaless_reader, schemaless_writer
from fastavro.read import LOGICAL_READERS

from notesieve.shared.encodings.framing import Undecodable, prefix_of
from notesieve.shared.encodings.schemas import avro_schema, to_record
from notesieve.shared.events import EntityEvent, Event

_BLOCK_OF_ONE = b"\2"  # an array is any number of counted blocks, so its length need not be known at its start


class AvroEncoder:
    """This writes one kind of event, under the id that the registry gave its schema."""

    separator = b""
    closing = b"\0"

    def __init__(self, schema_id: int) -> None:
        self._prefix = prefix_of(schema_id)

    def encode(self, event: Event) -> bytes:
        return self._prefix + _body(event)

    def entity(self, entity: EntityEvent) -> bytes:
        return _BLOCK_OF_ONE + _body(entity)


class AvroSchema:
    """This is a schema from the registry. `references` are those that it refers to, each after those that it needs."""

    def __init__(self, text: str, references: Iterable[str] = ()) -> None:
        named: dict[str, Any] = {}
        for reference in references:
            _parse(json.loads(reference), named)
        schema = json.loads(text)
        self.name = f"{schema.get('namespace')}.{schema.get('name')}" if isinstance(schema, dict) else None
        # A record adds no bytes, and only a record keeps its references once parsed. The schema may be a union.
        self._parsed = _parse(
            {"type": "record", "name": "_Whole", "fields": [{"name": "value", "type": schema}]}, named
        )
        # The compiled reader does not check its depth, so one deep record could end the process.
        self._read = _read_py.schemaless_reader if _is_recursive(named) else schemaless_reader

    def read(self, body: bytes) -> object:
        stream = io.BytesIO(body)
        try:
            whole: Any = self._read(stream, self._parsed)
        except EOFError:
            raise Undecodable("invalid_avro", "the Avro body ends before its schema does") from None
        except RecursionError:
            raise Undecodable("invalid_avro", "the Avro body nests too deeply") from None
        except (ValueError, LookupError, ArithmeticError, TypeError, struct.error):  # their messages quote the body
            raise Undecodable("invalid_avro", "the Avro body holds a value that its schema does not allow") from None
        if stream.tell() < len(body):
            raise Undecodable("invalid_avro", "the Avro body goes on after its schema has ended")
        return whole["value"]


def _parse(schema: Any, named: dict[str, Any]) -> Any:
    # Registries hold schemas with defaults of the wrong type, and reading by the writer's schema uses no default.
    return parse_schema(schema, named, _ignore_default_error=True)


def _is_recursive(named: Mapping[str, Any]) -> bool:
    held = {name: set(_names_in([field["type"] for field in each.get("fields", ())])) for name, each in named.items()}
    try:
        TopologicalSorter(held).prepare()
    except CycleError:
        return True
    return False


def _names_in(kind: Any) -> Iterator[str]:
    if isinstance(kind, list):
        for branch in kind:
            yield from _names_in(branch)
    elif isinstance(kind, dict):
        yield from _names_in(kind.get("name") or kind.get("items") or kind.get("values"))
    elif kind:
        yield kind


def _body(event: Event) -> bytes:
    stream = io.BytesIO()
    schemaless_writer(stream, _schema_of(type(event)), to_record(event))
    return stream.getvalue()


@cache
def _schema_of(model: type[Event]) -> Any:
    return parse_schema(avro_schema(model))


def _local_time(nanoseconds: int, *_schemas: object) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=nanoseconds // 1000)


def _instant(nanoseconds: int, *_schemas: object) -> datetime:
    return _local_time(nanoseconds).replace(tzinfo=UTC)


# Avro 1.12 added these two, and fastavro would give them as bare numbers.
LOGICAL_READERS.setdefault("long-local-timestamp-nanos", _local_time)
LOGICAL_READERS.setdefault("long-timestamp-nanos", _instant)
