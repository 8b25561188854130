"""`frozen/` holds the schemas as first published. Add to it when a changed schema is released, and change nothing."""

import json
import subprocess
import sys
from pathlib import Path

import avro.schema
import pytest
from avro.compatibility import ReaderWriterCompatibilityChecker, SchemaCompatibilityType

from notesieve.consumer.parts import in_parts
from notesieve.contracts import contracts
from notesieve.shared.encodings.avro import AvroEncoder, AvroSchema
from notesieve.shared.encodings.framing import unframe
from notesieve.shared.encodings.schemas import avro_schema, from_record
from notesieve.shared.events import AttributeEvent, ConceptEvent, ResultEvent, SummaryEvent
from notesieve.shared.stream_events import AuditEvent, DeadLetter, FeedbackEvent, Origin
from notesieve.shared.subscription import join
from tests.support.commands import events_of
from tests.support.review import audit, feedback

FROZEN = sorted(Path(__file__).with_name("frozen").rglob("*.avsc"))
METADATA = {"ward": "7 Süd", "codes": [1, 2.5, None, True, {"deep": []}], "large": 2**70, "text": '"\\'}


def can_read(reader, writer):
    """Asks Apache's own implementation."""
    verdict = ReaderWriterCompatibilityChecker().get_compatibility(avro.schema.parse(reader), avro.schema.parse(writer))
    return verdict.compatibility is SchemaCompatibilityType.compatible


def read_back(model, value):
    return from_record(model, AvroSchema(json.dumps(avro_schema(model))).read(unframe(value).body))


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.name)
def test_today_s_schema_and_each_frozen_one_read_each_other_s_records(frozen):
    today, then = contracts()[frozen.name], frozen.read_text(encoding="utf-8")
    assert can_read(today, then), "a new field needs a default, and a type can't change"
    assert can_read(then, today), "a field with no default can't go"


def test_every_schema_is_frozen_and_a_new_required_field_would_be_caught():
    assert {path.name for path in FROZEN} == {name for name in contracts() if name.endswith(".avsc")}
    grown = avro_schema(ResultEvent)
    grown["fields"].append({"name": "new", "type": "string"})
    assert not can_read(json.dumps(grown), contracts()["result.avsc"])


@pytest.mark.parametrize(
    "timestamp", [None, "2026-01-05T10:00:00", "2026-01-05T10:00:00.000001+05:30", "0001-01-01T00:00Z"]
)
def test_a_result_comes_back_as_the_same_json(timestamp):
    found = [("Gout", "strong", "present"), ("🙂", "weak", "absent")]
    strong, weak = events_of("Gout 🙂", *found, timestamp=timestamp, metadata=METADATA, revision=2**63 - 1)
    facts = {
        "attributes": [
            AttributeEvent(name="dose", value="2 mg", number=2, unit="mg"),
            AttributeEvent(name="a", value="b"),
        ],
        "concepts": [ConceptEvent(system="MeSH", code="D006073")],
        "reasons": ["It is short."],
    }
    entities = [strong.entities[0].model_copy(update=facts)]
    for event in (strong.model_copy(update={"entities": entities, "summary": SummaryEvent(site="lung")}), weak):
        assert read_back(ResultEvent, AvroEncoder(1).encode(event)).model_dump_json() == event.model_dump_json()


def test_the_other_events_come_back_whole_and_open_with_their_version():
    origin = Origin(topic="notes", partition=0, offset=2**40, timestamp=1)
    letter = DeadLetter(origin=origin, reason="crashed", message="", original=bytes(range(256)), published=["a"])
    sample = AuditEvent(**audit("e1", "weak", features={"length": 0.1}))
    defined = AuditEvent(**audit("e1", definitions={"rules": ["a"], "types": [{"label": "b", "examples": ["[c]"]}]}))
    answers = (
        feedback("e1"),
        feedback("e1", "wrong_span", correction={"label": "test", "start": 0, "end": 3}),
        feedback("e1", facts=[{"kind": "concept", "name": "MeSH", "right": right} for right in (False, None)]),
    )
    for event in (letter, sample, defined, *(FeedbackEvent(**each) for each in answers), events_of("")[0]):
        value = AvroEncoder(1).encode(event)
        assert read_back(type(event), value) == event
        assert value[5:6] == b"\2"  # by which a reader with no registry knows ours


@pytest.mark.parametrize("limit", [1024, 1500, 9000, 900_000])
def test_parts_keep_within_the_limit_and_join_to_the_result(limit):
    words = [f"gout{number}é" for number in range(200)]
    event = events_of(" 🙂\n".join(words) * 3, *((word, "weak", "present") for word in words), metadata=METADATA)[1]
    parts = in_parts(event, iter(event.entities), limit, encoder=AvroEncoder(1))
    assert all(len(part) == len(bytes(part)) <= limit for part in parts)
    assert (len(parts) > 1) == (limit < 900_000)
    assert join([read_back(ResultEvent, bytes(part)) for part in parts]) == event


def test_no_avro_library_is_imported_until_a_registry_is_named():
    program = (
        "import sys, notesieve.consumer.worker, notesieve.tailing, notesieve.producer.publisher;"
        "notesieve.tailing.EventReader(notesieve.tailing.Settings());"
        "print(*sys.modules)"
    )
    modules = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "confluent_kafka" in modules
    assert not {"fastavro", "authlib", "confluent_kafka.schema_registry"} & set(modules)
