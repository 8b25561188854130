"""Makes each event's Avro schema from its model, and converts between an event and a record of that schema.

Two kinds of value are text in Avro. A time is ISO 8601, as Avro's timestamps keep neither an offset nor the lack of
one. `metadata` is JSON, as it may have any shape. A choice among words is a string too, so that one can be added.
"""

import inspect
from datetime import datetime
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import from_json, to_json, to_jsonable_python

from notesieve.shared.events import Event

NAMESPACE = "notesieve"

AnEvent = TypeVar("AnEvent", bound=Event)

_PRIMITIVES = {str: "string", datetime: "string", int: "long", float: "double", bool: "boolean", bytes: "bytes"}
_METADATA = "metadata"


def avro_schema(model: type[Event]) -> dict[str, Any]:
    return _record(model, set())


def to_record(event: Event) -> dict[str, Any]:
    fields = event.model_dump()
    if _METADATA in fields:
        fields[_METADATA] = to_json(fields[_METADATA], inf_nan_mode="null").decode()
    return fields | {name: to_jsonable_python(value) for name, value in fields.items() if isinstance(value, datetime)}


def from_record(model: type[AnEvent], record: object) -> AnEvent:
    """Raises ValueError if the record is no such event."""
    if isinstance(record, dict) and isinstance(record.get(_METADATA), str):
        record = record | {_METADATA: from_json(record[_METADATA])}
    return model.model_validate(record)


def _record(model: type[Event], defined: set[type[Event]]) -> dict[str, Any]:
    defined.add(model)
    return {
        "type": "record",
        "name": model.__name__,
        "namespace": NAMESPACE,
        "doc": inspect.getdoc(model),
        "fields": [_field(name, field, defined) for name, field in model.model_fields.items()],
    }


def _field(name: str, field: FieldInfo, defined: set[type[Event]]) -> dict[str, Any]:
    if name == _METADATA:
        # Apicurio takes the quotes off a default of "{}", and then refuses the schema.
        return {"name": name, "type": "string", "default": "{ }", "doc": f"A JSON object. {field.description}"}
    kind = _type(field.annotation, defined)
    if isinstance(kind, list) and not field.is_required() and field.default is not None:
        kind.reverse()  # a default must be of the union's first type
    return {
        "name": name,
        "type": kind,
        **({} if field.is_required() else {"default": field.default}),
        **({"doc": field.description} if field.description else {}),
    }


def _type(annotation: Any, defined: set[type[Event]]) -> Any:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _type(arguments[0], defined)
    if origin is Literal:
        return _type(type(arguments[0]), defined)
    if origin in (Union, UnionType):
        (given,) = (each for each in arguments if each is not NoneType)
        return ["null", _type(given, defined)]
    if origin is list:
        return {"type": "array", "items": _type(arguments[0], defined)}
    if origin is dict:
        return {"type": "map", "values": _type(arguments[1], defined)}
    if issubclass(annotation, Event):
        return f"{NAMESPACE}.{annotation.__name__}" if annotation in defined else _record(annotation, defined)
    return _PRIMITIVES[annotation]
