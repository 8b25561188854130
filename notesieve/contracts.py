"""`python -m notesieve.contracts` writes JSON Schemas, Avro schemas and an AsyncAPI document from the event models."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from notesieve.shared.encodings.schemas import avro_schema
from notesieve.shared.events import Event, Note, ResultEvent
from notesieve.shared.settings import TopicSettings
from notesieve.shared.stream_events import AuditEvent, DeadLetter, FeedbackEvent

FOLDER = Path("docs/contracts")

_MODELS: dict[type[Event], str] = {
    Note: "note",
    ResultEvent: "result",
    DeadLetter: "dead-letter",
    AuditEvent: "audit",
    FeedbackEvent: "feedback",
}
_IDENTITY = "The note's identity, as the JSON array [source, note_id]."


@dataclass(frozen=True, slots=True)
class _Channel:
    model: type[Event]
    key: str
    actions: tuple[str, ...]  # notesieve's, in AsyncAPI's words


_CHANNELS = {
    "notes": _Channel(Note, "The patient's id, or else the note's identity.", ("receive",)),
    "strong": _Channel(ResultEvent, _IDENTITY, ("send",)),
    "weak": _Channel(ResultEvent, _IDENTITY, ("send",)),
    "dead": _Channel(DeadLetter, "The record's origin.", ("send",)),
    "audit": _Channel(AuditEvent, "The entity's id.", ("send", "receive")),
    "feedback": _Channel(FeedbackEvent, "The entity's id.", ("send", "receive")),
}


def contracts() -> dict[str, str]:
    """Returns each file's name and content."""
    documents = {f"{name}.schema.json": _schema(model) for model, name in _MODELS.items()}
    documents |= {f"{name}.avsc": avro_schema(model) for model, name in _MODELS.items()}
    documents["asyncapi.json"] = _asyncapi()
    return {name: json.dumps(document, indent=2, ensure_ascii=False) + "\n" for name, document in documents.items()}


def _schema(model: type[Event]) -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **model.model_json_schema()}


def _asyncapi() -> dict[str, Any]:
    schemas: dict[str, Any] = {}
    for model in _MODELS:
        schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
        schemas |= schema.pop("$defs", {}) | {model.__name__: schema}
    return {
        "asyncapi": "3.0.0",
        "info": {
            "title": "notesieve",
            "version": str(ResultEvent.model_fields["schema_version"].default),
            "description": "Clinical notes in, strong and weak entities out. Read with isolation.level=read_committed. "
            "For each source and note_id, the result with the highest revision stands, and of equals the later.",
        },
        "defaultContentType": "application/json",
        "servers": {"kafka": {"host": "localhost:9092", "protocol": "kafka"}},
        "channels": {name: _channel(name, channel) for name, channel in _CHANNELS.items()},
        "operations": {
            f"{action}_{name}": {"action": action, "channel": {"$ref": f"#/channels/{name}"}}
            for name, channel in _CHANNELS.items()
            for action in channel.actions
        },
        "components": {"schemas": schemas},
    }


def _channel(name: str, channel: _Channel) -> dict[str, Any]:
    setting = TopicSettings.model_fields[f"{name}_topic"]
    message = {
        "payload": {"$ref": f"#/components/schemas/{channel.model.__name__}"},
        "bindings": {"kafka": {"key": {"type": "string", "description": channel.key}}},
    }
    return {"address": setting.default, "description": setting.description, "messages": {name: message}}


def write(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in contracts().items():
        (folder / name).write_text(content, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]) if len(sys.argv) > 1 else FOLDER)
