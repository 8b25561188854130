"""The events on the dead-letter, audit and feedback topics."""

from base64 import b64encode
from datetime import datetime
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, PlainSerializer, WithJsonSchema

from notesieve.shared.definitions import Definitions
from notesieve.shared.events import Answer, EntityEvent, Event, Verdict

SNIPPET_CONTEXT = 200  # the characters on each side of an audited entity

# Why a readable note can become a dead letter. The reasons for unreadable ones are `notesieve.shared.feeds.Reason`.
WorkerReason = Literal["processing_failed", "crashed", "result_too_large"]
FactKind = Literal["attribute", "concept"]

# pydantic would write the URL-safe alphabet, which most languages' default decoders misread.
Base64 = Annotated[
    bytes,
    PlainSerializer(lambda data: b64encode(data).decode(), return_type=str, when_used="json"),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]


class Origin(Event):
    """Where a record lay on the notes topic."""

    topic: str
    partition: int
    offset: int
    timestamp: int = Field(description="The record's Kafka timestamp in milliseconds, which a replay keeps.")


class DeadLetter(Event):
    """A record, or one note in it, that gave no result. Keyed by its origin."""

    model_config = ConfigDict(val_json_bytes="base64")

    schema_version: Literal[1] = 1
    origin: Origin
    reason: str = Field(description="A code from a bounded set.")
    message: str = Field(description="Names the cause.")
    source: str | None = None
    note_id: str | None = None
    revision: int | None = None
    key: Base64 | None = Field(default=None, description="The record's key, where `original` is present.")
    original: Base64 | None = Field(
        default=None,
        description="The record's value, where it fits. Of several dead letters for one record, the first has it.",
    )
    published: list[str] = Field(
        default=[], description="Digests of the record's notes that have a result: a replay skips them."
    )


class AuditEvent(Event):
    """One entity of the random sample for review. Keyed by the entity's id."""

    schema_version: Literal[1] = 1
    entity: EntityEvent
    verdict: Verdict
    result_id: str
    note_id: str
    source: str | None
    revision: int
    feed: str = Field(description="The `feed` label that metrics give this note's source.")
    bundle: str
    backend: str
    snippet: str = Field(description="The text around the entity.")
    snippet_start: int = Field(description="Where the entity starts in `snippet`, in code points.")
    snippet_end: int = Field(description="Where the entity ends in `snippet`, exclusive.")
    features: dict[str, float]
    sampling_rate: float = Field(gt=0, le=1, description="The chance that this entity had of being sampled.")
    definitions: Definitions | None = Field(default=None, description="The types of `bundle`, and what they mean.")


class Correction(Event):
    """The entity as the reviewer would have it. What was right is repeated."""

    label: str = Field(description="The right type.")
    start: int = Field(description="Where the right span starts in the note's text, in code points.")
    end: int = Field(description="Where it ends, exclusive.")


class FactAnswer(Event):
    """A reviewer's answer for one of an entity's attributes or concepts."""

    kind: FactKind
    name: str = Field(description="The attribute's `name`, or the concept's `system`.")
    right: bool | None = Field(description="Null where the reviewer could not tell.")


class FeedbackEvent(Event):
    """A reviewer's answer for one entity. Keyed by the entity's id: a later answer replaces an earlier one."""

    schema_version: Literal[1] = 1
    entity_id: str
    reviewer: str
    time: datetime
    answer: Answer
    correction: Correction | None = Field(default=None, description="Only with `wrong_span` or `wrong_label`.")
    facts: list[FactAnswer] = Field(
        default=[], description="Only with `right`: its attributes and then its concepts, in the audit event's order."
    )
