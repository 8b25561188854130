"""Writes events in the encoding that the settings choose, and reads them in whichever each record has."""

from typing import TYPE_CHECKING, Protocol

from notesieve.shared.encodings.framing import Undecodable, unframe
from notesieve.shared.encodings.schemas import AnEvent, from_record
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import EntityEvent, Event, ResultEvent
from notesieve.shared.settings import Settings

if TYPE_CHECKING:
    from notesieve.shared.encodings.registry import Registry

_OUR_OPENING = b"\2"  # every event that we read starts with its `schema_version`, and this is Avro for 1


class RegistryUnavailable(NotesieveError):
    """The Schema Registry is down, slow or refusing. No record is to blame, and asking again may help."""

    exit_status = 3


class NotAnEvent(NotesieveError):
    """The record is another program's, or damaged."""


class Encoder(Protocol):
    """This encodes one topic's events. A result's entities come last, so they can be encoded apart and put in."""

    separator: bytes  # between two entities
    closing: bytes  # after the last

    def encode(self, event: Event) -> bytes: ...

    def entity(self, entity: EntityEvent) -> bytes: ...


class _JsonEncoder:
    separator = b","
    closing = b"]}"

    def encode(self, event: Event) -> bytes:
        return event.__pydantic_serializer__.to_json(event)

    def entity(self, entity: EntityEvent) -> bytes:
        return self.encode(entity)


JSON: Encoder = _JsonEncoder()


def open_registry(settings: Settings) -> "Registry | None":
    """Returns None where the settings name no registry. It makes no call yet."""
    if settings.schema_registry is None:
        return None
    from notesieve.shared.encodings.registry import Registry

    return Registry(settings)


def encoder_for(settings: Settings, topic: str, model: type[Event]) -> Encoder:
    """For Avro it registers the model's schema, and may raise RegistryUnavailable."""
    registry = open_registry(settings) if settings.encoding_out == "avro" else None
    return registry.encoder(topic, model) if registry else JSON


class EventReader:
    def __init__(self, settings: Settings) -> None:
        self._registry = open_registry(settings)

    def read(self, model: type[AnEvent], value: bytes | None) -> AnEvent:
        """Raises NotAnEvent for a record that may be passed over.

        RegistryUnavailable and ConfigError mean that the record may be sound, so passing over it would lose an event.
        """
        framed = unframe(value)
        if framed and not self._registry and framed.body.startswith(_OUR_OPENING):
            raise ConfigError("the topic holds Avro events: give --schema-registry URL")
        try:
            if framed and self._registry:
                return from_record(model, self._registry.schema(framed.schema_id).read(framed.body))
            return model.model_validate_json(value or b"")
        except Undecodable as error:
            raise NotAnEvent(str(error)) from None
        except ValueError:
            raise NotAnEvent("it does not have the event's fields") from None

    def result_in(self, value: bytes | None) -> ResultEvent | None:
        """Returns a record's result event, or None if it holds none."""
        try:
            return self.read(ResultEvent, value)
        except NotAnEvent:
            return None
