"""Asks a Schema Registry, and tells a registry that can't answer from a schema that it does not have.

No message here repeats the registry's URL, which may hold a login, or its answer, which may echo one.
"""

import json
import ssl
from collections.abc import Callable
from http import HTTPStatus
from typing import Any, TypeVar
from uuid import UUID

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
from fastavro.schema import SchemaParseException

from notesieve.shared.encodings.avro import AvroEncoder, AvroSchema
from notesieve.shared.encodings.events import RegistryUnavailable
from notesieve.shared.encodings.framing import SchemaId, Unusable, WriterSchema
from notesieve.shared.encodings.schemas import avro_schema
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Event
from notesieve.shared.settings import Settings
from notesieve.shared.text import read_text

Answer = TypeVar("Answer")

_NO_SUBJECT, _NO_VERSION, _NO_SCHEMA = 40401, 40402, 40403  # a 404 with any other code is some other server's
_NOT_HELD = (_NO_SUBJECT, _NO_VERSION, _NO_SCHEMA)
_STATUSES = {
    401: "refused the login: check schema_registry_user and its password",
    403: "does not let this user read or register the schema",
    404: "has no such path: check the URL",
}
_REFUSALS = {
    409: "is incompatible with the subject's earlier one",
    422: "was refused as invalid, or the subject is read-only",
}


class Registry:
    """Each method raises RegistryUnavailable where asking again may help."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._client: SchemaRegistryClient | None = _connect(settings)
        self.known: dict[SchemaId, WriterSchema] = {}  # what an id stands for never changes

    def schema(self, schema_id: SchemaId) -> WriterSchema:
        """An id that the registry lacks is asked for again each time, since it may be restored."""
        if schema_id not in self.known:
            if (found := self._ask(lambda client: _fetch(client, schema_id))) is None:
                # Only an id is named. Any record that starts with byte 1 has a GUID, which may then be a note's words.
                what = "of the record's GUID" if isinstance(schema_id, UUID) else str(schema_id)
                return Unusable("unknown_schema", f"the registry lacks the schema {what}, or one to which it refers")
            self.known[schema_id] = found
        return self.known[schema_id]

    def encoder(self, topic: str, model: type[Event]) -> AvroEncoder:
        schema = Schema(json.dumps(avro_schema(model)), "AVRO")
        return AvroEncoder(self._ask(lambda client: _register(client, f"{topic}-value", schema)))

    def _ask(self, question: Callable[[SchemaRegistryClient], Answer]) -> Answer:
        try:
            self._client = self._client or _connect(self._settings)
        except ConfigError as error:  # it worked at the start, so a secret's file is being replaced
            raise RegistryUnavailable(str(error)) from None
        try:
            return question(self._client)
        except ConfigError:
            raise
        except Exception as error:  # the client passes on whatever its HTTP library, or a strange answer, raises
            self._client = None  # the next one reads the password and the certificates afresh
            raise RegistryUnavailable(f"the Schema Registry {_cause(error)}") from None


def _connect(settings: Settings) -> SchemaRegistryClient:
    properties: dict[str, Any] = {
        "url": settings.schema_registry,
        "timeout": settings.schema_registry_timeout,
        "max.retries": 0,  # callers decide how to wait
        "basic.auth.user.info": _login(settings),
        "ssl.ca.location": settings.schema_registry_ca,
        "ssl.certificate.location": settings.schema_registry_cert,
        "ssl.key.location": settings.schema_registry_key,
    }
    given = {
        name: value if isinstance(value, int | float) else str(value)
        for name, value in properties.items()
        if value is not None
    }
    if settings.schema_registry_cert:  # with none, OpenSSL would ask the terminal for an encrypted key's
        given["ssl.key.password"] = settings.schema_registry_key_password or ""
    try:
        return SchemaRegistryClient(given)
    except OSError as error:
        cause = "they must be PEM, and the key must fit its certificate and password"
        cause = cause if isinstance(error, ssl.SSLError) else str(error.strerror)
        raise ConfigError(f"can't load the Schema Registry's TLS files: {cause}") from None
    except ValueError:
        raise ConfigError("give the Schema Registry a well-formed URL, and a login either there or apart") from None


def _login(settings: Settings) -> str | None:
    password = settings.schema_registry_password
    if settings.schema_registry_password_file:
        password = read_text(settings.schema_registry_password_file, "schema_registry_password_file").rstrip("\r\n")
    return settings.schema_registry_user and f"{settings.schema_registry_user}:{password or ''}"


def _fetch(client: SchemaRegistryClient, schema_id: SchemaId) -> WriterSchema | None:
    try:
        schema = _by_guid(client, schema_id) if isinstance(schema_id, UUID) else client.get_schema(schema_id)
        if schema is None:
            return None
        if schema.schema_type not in (None, "AVRO"):
            return Unusable("unsupported_format", f"the schema {schema_id} is not Avro, and the body is not JSON")
        references = _references(client, schema, {})
    except SchemaRegistryError as error:
        if error.error_code in _NOT_HELD:
            return None
        raise
    if not schema.schema_str:
        raise ValueError("an answer with no schema")
    try:
        return AvroSchema(schema.schema_str, references.values())
    except (SchemaParseException, ValueError, LookupError, TypeError, RecursionError):
        return Unusable("unsupported_format", f"the schema {schema_id} is not valid Avro")


def _by_guid(client: SchemaRegistryClient, guid: UUID) -> Schema | None:
    """A registry from before GUIDs answers as a wrong URL does, so it must show that it is one, before and after."""
    client.get_schema_types()
    try:
        return client.get_schema_by_guid(str(guid))
    except SchemaRegistryError as error:
        if error.http_status_code != HTTPStatus.NOT_FOUND:
            raise
    client.get_schema_types()
    return None


def _references(client: SchemaRegistryClient, schema: Schema, found: dict[object, str]) -> dict[object, str]:
    """Adds the text of each schema that this one needs to `found`, once, and after those that it needs in turn."""
    for reference in schema.references or ():
        if (key := (reference.subject, reference.version)) not in found:
            needed = client.get_version(str(reference.subject), reference.version or "latest").schema
            _references(client, needed, found)
            found[key] = needed.schema_str or ""
    return found


def _register(client: SchemaRegistryClient, subject: str, schema: Schema) -> int:
    """Looks first, so that where a site registers schemas itself, the right to read is enough."""
    try:
        schema_id = client.lookup_schema(subject, schema).schema_id
    except SchemaRegistryError as error:
        if error.http_status_code != HTTPStatus.NOT_FOUND:
            raise
        schema_id = _add(client, subject, schema)
    if schema_id is None:
        raise ValueError("an answer with no id")
    return schema_id


def _add(client: SchemaRegistryClient, subject: str, schema: Schema) -> int:
    try:
        return client.register_schema(subject, schema)
    except SchemaRegistryError as error:
        if refusal := _REFUSALS.get(error.http_status_code):
            raise ConfigError(f"the schema for the registry's subject {subject} {refusal}") from None
        raise


def _cause(error: BaseException) -> str:
    """Completes "the Schema Registry ..."."""
    if isinstance(error, SchemaRegistryError):
        return f"{_STATUSES.get(error.http_status_code, 'failed')} (HTTP {error.http_status_code})"
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, ssl.SSLCertVerificationError):
            return f"has a certificate that is not trusted ({link.verify_message}): check schema_registry_ca"
        if isinstance(link, TimeoutError):
            return "did not answer in time"
        if isinstance(link, ssl.SSLError):
            return f"broke off TLS ({link.reason}): check the URL's scheme, and schema_registry_cert"
        if isinstance(link, OSError):
            return f"can't be reached ({link.strerror})"
        link = link.__cause__ or link.__context__
    return f"gave no answer that can be used ({type(error).__name__})"
