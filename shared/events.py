"""The events on the topics. These models are the one source of their JSON Schemas."""

import json
import re
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, field_validator, model_validator
from pydantic_core import PydanticCustomError

MAX_NOTE_CHARACTERS = 2_000_000
MAX_NAME_CHARACTERS = 1_000
MAX_METADATA_BYTES = 65_536  # every part of a result repeats the metadata
MAX_METADATA_DEPTH = 32

Verdict = Literal["strong", "weak"]
Assertion = Literal["present", "absent", "possible", "family"]
Origin = Literal["model", "terms"]
Status = Literal["final", "preliminary", "retracted"]
Answer = Literal["right", "wrong_span", "wrong_label", "not_an_entity"]

_SURROGATE = re.compile("[\ud800-\udfff]")


def encodable(text: str) -> str:
    """Put U+FFFD for each lone surrogate, which JSON can spell and UTF-8 can't. Offsets stay as they are."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _as_text(value: object) -> object:
    return encodable(value) if isinstance(value, str) else value


def _as_name(value: object) -> object:
    """Databases and spreadsheets give ids as numbers, and a blank where there is none."""
    if isinstance(value, str):
        return encodable(value) if value.strip() else None
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:  # beyond that, digits are lost
        return str(int(value))
    return str(value) if type(value) is int else value


def _as_metadata(value: object, depth: int = 0) -> object:
    if depth > MAX_METADATA_DEPTH:
        raise PydanticCustomError("too_deep", "Should nest at most {limit} levels", {"limit": MAX_METADATA_DEPTH})
    if isinstance(value, dict):
        return {_as_text(key): _as_metadata(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_metadata(item, depth + 1) for item in value]
    return _as_text(value)


Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_CHARACTERS)]
# Not the schema's "date-time", which demands an offset: many feeds give local time, and we invent no zone.
Timestamp = Annotated[datetime, WithJsonSchema({"type": "string", "examples": ["2026-01-05T10:00:00Z"]})]


class Event(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="ignore", hide_input_in_errors=True, use_attribute_docstrings=True, defer_build=True
    )


class Note(Event):
    """A clinical note. Its identity is `source` and `note_id`."""

    model_config = ConfigDict(
        json_schema_extra={
            "if": {"properties": {"status": {"const": "retracted"}}, "required": ["status"]},
            "else": {"required": ["text"]},
        }
    )

    note_id: Name
    """Unique within `source`. A whole number is read as its digits."""
    text: Annotated[str, Field(max_length=MAX_NOTE_CHARACTERS, repr=False), BeforeValidator(_as_text)] = ""
    """Never trimmed or normalised. Required unless the note is retracted."""
    source: Name | None = None
    """Whatever makes `note_id` unique, such as the sending system."""
    patient_id: Name | None = None
    """An attribute, and no part of the identity."""
    revision: Annotated[int, Field(ge=0, le=2**63 - 1)] | None = None
    """Grows with each edit. Where there is none, the record's Kafka timestamp stands in."""
    note_type: Name | None = None
    """The kind of note, in the sender's words."""
    timestamp: Timestamp | None = None
    """The note's clinical time in ISO 8601, with an offset where the sender gave one."""
    status: Status = "final"
    """`retracted` withdraws the note."""
    replaces: Name | None = None
    """The id of a note of the same source, which this one retracts."""
    appends: Name | None = None
    """The id of a note of the same source, to which this one is an addendum. Both stand."""
    metadata: Annotated[dict[str, Any], BeforeValidator(lambda value: _as_metadata(value))] = Field(default={})
    """Passed through to the results. At most 64 KiB as JSON."""

    _names = field_validator("note_id", "source", "patient_id", "note_type", "replaces", "appends", mode="before")(
        _as_name
    )

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, fields: object) -> object:
        if not isinstance(fields, dict):
            return fields
        given = {name: value for name, value in fields.items() if value is not None}
        if "text" not in given and given.get("status") != "retracted":
            raise PydanticCustomError("missing", "text: Field required, unless the status is retracted")
        return given

    @field_validator("metadata")
    @classmethod
    def _metadata_is_small(cls, metadata: dict[str, Any]) -> dict[str, Any]:
        if metadata and len(json.dumps(metadata, ensure_ascii=False, default=str).encode()) > MAX_METADATA_BYTES:
            raise PydanticCustomError("too_long", "Should have at most {limit} bytes", {"limit": MAX_METADATA_BYTES})
        return metadata


class PathStep(Event):
    """One comparison on the decision tree's path: `value op threshold` holds."""

    feature: str
    """The feature's readable name."""
    op: Literal["<=", ">"]
    """The side of the threshold on which the entity fell."""
    threshold: float
    """Where the tree splits."""
    value: float
    """The entity's value of the feature."""


class AttributeEvent(Event):
    """Something that the note states of an entity, such as a test's `result` or a drug's `dose`."""

    name: str
    """What is stated. A name may repeat."""
    value: str
    """One of the name's fixed values, or the note's own words."""
    start: int | None = None
    """Where the words that say so start in the note's text."""
    end: int | None = None
    """Exclusive."""
    number: float | None = Field(default=None, exclude_if=lambda number: number is None)
    """Only where a `value` or `dose` is one quantity."""
    unit: str | None = Field(default=None, exclude_if=lambda unit: unit is None)
    """The unit of `number`, where the note gives one."""


class ConceptEvent(Event):
    """What an entity stands for in one vocabulary."""

    system: str
    """The vocabulary, such as `RxNorm`."""
    code: str
    """The concept's code there."""
    name: str | None = None
    """Its name there. ICD-O-3 codes have none."""


class SummaryEvent(Event):
    """The patient's main tumour, as the note states it. What is unstated, or in doubt, is null."""

    site: str | None = None
    """The organ in which it arose."""
    laterality: str | None = None
    """`left`, `right` or `bilateral`."""
    morphology: str | None = None
    """An ICD-O-3 code, such as `8500/3`."""
    grade: str | None = None
    """`1` to `4`, `low`, `intermediate` or `high`, or Gleason patterns such as `3+4`."""
    t: str | None = None
    """The T category, such as `T1c`."""
    n: str | None = None
    """The N category."""
    m: str | None = None
    """The M category."""
    group: str | None = None
    """The stage group, such as `IIIA`."""
    er: str | None = None
    """The result for the estrogen receptor."""
    pr: str | None = None
    """The result for the progesterone receptor."""
    her2: str | None = None
    """The result for HER2."""
    entities: list[str] = []
    """The ids of the entities that it rests on."""


class EntityEvent(Event):
    """An entity. `start` and `end` count code points in the note's text, end exclusive."""

    id: str
    """A hash of the result's id, the span and the label. A replay gives the same."""
    label: str
    """One of the bundle's entity types."""
    text: str
    """The note's `text[start:end]`."""
    start: int
    """In Unicode code points, not bytes or UTF-16 units."""
    end: int
    """Exclusive."""
    probability: float
    """The calibrated chance that span and label are both right."""
    ner_score: float
    """The model's raw softmax confidence, averaged over the span."""
    assertion: Assertion
    """Whether the note affirms it, denies it, suspects it or says it of a relative."""
    section: str | None
    """The normalised name of the section that it stands in."""
    path: list[PathStep] | None = None
    """The tree's decision path: always on weak entities, and on strong ones by a setting."""
    reasons: list[str] = Field(default=[], exclude_if=lambda reasons: not reasons)
    """Only on a weak entity: why, in a few plain sentences. Their wording may change."""
    origin: Origin = "model"
    """`terms` where a site's terms made or changed the entity."""
    attributes: list[AttributeEvent] = []
    """What the note states of it."""
    concepts: list[ConceptEvent] = []
    """At most one for each system, or one for each ingredient of a combination."""


class ResultEvent(Event):
    """One verdict's entities for one revision of a note, or a numbered part of them."""

    schema_version: Literal[1] = 1
    """Changes only when a reader of the older version would go wrong."""
    result_id: str
    """A hash of identity, revision, text and bundle, shared by both topics and all parts."""
    verdict: Verdict
    """The verdict on every entity of this event, and so its topic."""
    part: int
    """This event's number, from 1."""
    parts: int
    """How many events hold this verdict's entities."""
    note_id: str
    """With `source`, the note's identity."""
    source: str | None
    """With `note_id`, the note's identity."""
    revision: int
    """For each identity, the result with the highest revision stands, and of equals the later."""
    patient_id: str | None
    """As in the note."""
    note_type: str | None
    """As in the note."""
    timestamp: Timestamp | None
    """As in the note."""
    status: Status
    """`retracted`, with no entities, for a note that was withdrawn or replaced."""
    appends: str | None
    """The id of the note to which this one is an addendum."""
    metadata: dict[str, Any]
    """As in the note."""
    bundle: str
    """The id of the model and tree that gave this result."""
    backend: str
    """The runtime that ran the model."""
    annotators: str | None = None
    """A digest of all that shaped this result beside the bundle: rules, weights, terms and vocabularies."""
    text_sha256: str
    """Of the note's text in UTF-8."""
    text: str | None = None
    """The text to which the offsets refer, where a setting asks for it."""
    summary: SummaryEvent | None = None
    """On every part of the strong event, where the note speaks of a tumour of the patient's."""
    entities: list[EntityEvent]
    """In the order of the text."""
