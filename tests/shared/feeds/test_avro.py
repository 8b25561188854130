import json
import random
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference

from notesieve.shared.encodings.events import open_registry
from notesieve.shared.encodings.framing import prefix_of
from notesieve.shared.events import Note
from notesieve.shared.feeds import Unreadable, decode_record
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.settings import Settings
from tests.support.registry import SITE_SCHEMA, client_of, record_schema, serialised, with_guid

pytestmark = pytest.mark.registry
MOMENT = datetime(2026, 1, 5, 10, 0, 0, 5000)
GUID = uuid.UUID(int=5)


def notes_at(url, **names):
    settings = Settings(schema_registry=url, **names)
    return AvroNotes(open_registry(settings).schema, settings)


def read(url, value, **names):
    (outcome,) = decode_record(value, avro=notes_at(url, **names))
    return outcome


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def test_an_id_and_a_text_are_enough_in_either_framing(proxy, registry_url):
    (value,) = serialised(registry_url, SITE_SCHEMA, {"id": 12, "text": " Gout 🙂\r\n"})
    assert read(proxy.url, value) == read(proxy.url, with_guid(value)) == Note(note_id="12", text=" Gout 🙂\r\n")


def test_fields_can_be_named_or_ignored_and_a_wrong_name_is_never_guessed_at(registry_url):
    schema = record_schema(id="long", accession="string", narrative="string", patientId="string", status="string")
    fields = {"id": 1, "accession": "S-1", "narrative": "Gout.", "patientId": "NA", "status": "SIGNED"}
    (value,) = serialised(registry_url, schema, fields)
    names = {"avro_id_field": "accession", "avro_text_field": "narrative"}
    assert read(registry_url, value, **names, avro_ignore="status") == Note(
        note_id="S-1", text="Gout.", patient_id="NA"
    )
    assert read(registry_url, value, **names).message.startswith("status:")
    assert "--avro-text-field" in read(registry_url, value).message
    assert "--avro-id-field" in read(registry_url, value, **names | {"avro_id_field": "acession"}).message


def test_our_own_schema_is_read_whole_whatever_a_site_s_fields_are_called(registry_url):
    encoder = open_registry(Settings(schema_registry=registry_url)).encoder(uuid.uuid4().hex, Note)
    for note in (
        Note(note_id=" 1.0", text="Gout.", timestamp=MOMENT, revision=0, metadata={"a": [1, {"b": None}]}),
        Note(note_id="2", status="retracted", timestamp="2026-01-05T10:00:00-03:30"),
    ):
        again = read(registry_url, encoder.encode(note), avro_id_field="accession")
        assert again.model_dump_json() == note.model_dump_json()


@pytest.mark.parametrize(
    ("name", "kind", "written", "expected"),
    [
        ("note_id", logical("string", "uuid"), GUID, str(GUID)),
        (
            "note_id",
            logical("bytes", "decimal", precision=20, scale=2),
            Decimal("12345678901234567.00"),
            "12345678901234567",
        ),
        ("note_id", ["null", "long", "string"], 0, "0"),
        ("text", ["null", "bytes"], "Göut".encode(), "Göut"),
        ("patient_id", ["string", "null"], None, None),
        ("revision", logical("long", "timestamp-millis"), MOMENT.replace(tzinfo=UTC), 1767607200005),
        ("status", {"type": "enum", "name": "State", "symbols": ["FINAL", "RETRACTED"]}, "RETRACTED", "retracted"),
        (
            "timestamp",
            ["null", logical("long", "timestamp-millis")],
            MOMENT.replace(tzinfo=UTC),
            MOMENT.replace(tzinfo=UTC),
        ),
        ("timestamp", logical("long", "local-timestamp-micros"), MOMENT, MOMENT),
        ("timestamp", logical("long", "timestamp-nanos"), 1767607200005000000, MOMENT.replace(tzinfo=UTC)),
        ("timestamp", logical("int", "date"), date(2026, 1, 5), datetime(2026, 1, 5)),
        ("timestamp", "long", 1767607200005, MOMENT.replace(tzinfo=UTC)),
        ("timestamp", "string", "", None),
        (
            "metadata",
            {"type": "map", "values": ["long", logical("string", "uuid")]},
            {"a": 1, "b": GUID},
            {"a": 1, "b": str(GUID)},
        ),
        (
            "metadata",
            record_schema(on=logical("int", "date")) | {"name": "More"},
            {"on": date(2026, 1, 5)},
            {"on": "2026-01-05"},
        ),
        ("metadata", ["null", "string"], None, {}),
    ],
)
def test_logical_types_and_unions_give_plain_fields(registry_url, name, kind, written, expected):
    schema = record_schema(**{"note_id": "string", "text": "string", name: kind})
    (value,) = serialised(registry_url, schema, {"note_id": "n", "text": "Gout.", name: written})
    assert getattr(read(registry_url, value), name) == expected


def test_a_union_of_records_that_other_subjects_hold_is_followed(registry_url):
    client, subject = client_of(registry_url), uuid.uuid4().hex
    client.register_schema(subject, Schema(json.dumps(SITE_SCHEMA), "AVRO"))
    union = Schema('["string", "org.example.Report"]', "AVRO", [SchemaReference("org.example.Report", subject, 1)])
    prefix = prefix_of(client.register_schema(f"{subject}-all", union))
    assert read(registry_url, prefix + b"\2\2\x08Gout") == Note(note_id="1", text="Gout")
    assert read(registry_url, prefix + b"\0\x08Gout").message == "a note should be an Avro record"


def test_a_body_that_looks_like_json_is_avro_if_its_schema_says_so(registry_url):
    text = '{"note_id": "x"}'  # its length is written as a space
    (value,) = serialised(registry_url, record_schema(text="string", id="int"), {"text": text, "id": 1})
    assert read(registry_url, value) == Note(note_id="1", text=text)
    assert read(registry_url, prefix_of(9_999_999) + b'{"note_id": "n", "text": ""}').note_id == "n"


def test_each_fault_is_named_and_quotes_nothing(registry_url):
    (value,) = serialised(registry_url, SITE_SCHEMA, {"id": 1, "text": "SECRET"})
    protobuf = Schema('syntax = "proto3"; message Report { string text = 1; }', "PROTOBUF")
    for record, reason, cause in [
        (value[:-1], "invalid_avro", "ends before"),
        (value + b"SECRET", "invalid_avro", "goes on after"),
        (value[:-1] + b"\xff", "invalid_avro", "does not allow"),
        (prefix_of(9_999_999) + value[5:], "unknown_schema", "lacks the schema 9999999"),
        (b"\1SECRET and more of it", "unknown_schema", "GUID"),
        (
            prefix_of(client_of(registry_url).register_schema("proto", protobuf)) + b"\0\n\6SECRET",
            "unsupported_format",
            "not Avro",
        ),
    ]:
        outcome = read(registry_url, record)
        assert outcome.reason == reason and cause in outcome.message
        assert "SECRET" not in outcome.message and b"SECR".hex() not in outcome.message


@pytest.mark.parametrize("link", ["Report", record_schema(back="Report") | {"name": "Link"}])
def test_a_schema_that_holds_itself_is_read_and_a_bottomless_record_is_refused(registry_url, link):
    schema = record_schema(earlier={"type": "array", "items": link}, id="int", text="string")
    (value,) = serialised(registry_url, schema, {"earlier": [], "id": 1, "text": "Gout."})
    assert read(registry_url, value) == Note(note_id="1", text="Gout.")
    assert "nests too deeply" in read(registry_url, value[:5] + b"\2" * 500_000).message


def test_a_damaged_body_never_raises(registry_url):
    schema = record_schema(
        id=logical("bytes", "decimal", precision=9),
        text=["null", "string"],
        revision=["null", logical("long", "timestamp-micros")],
        timestamp=["null", "double", logical("int", "date"), logical("long", "timestamp-nanos")],
        metadata={"type": "map", "values": ["bytes", logical("string", "uuid"), logical("int", "time-millis")]},
    )
    fields = {"id": Decimal(7), "text": "Gout", "revision": 5, "timestamp": 1.7e9, "metadata": {"a": GUID, "b": b"x"}}
    (value,), avro, dice = serialised(registry_url, schema, fields), notes_at(registry_url), random.Random(0)
    kinds = set()
    for _ in range(3000):
        at = dice.randrange(5, len(value))
        (outcome,) = decode_record(value[:at] + dice.randbytes(dice.randint(1, 3)) + value[at + 1 :], avro=avro)
        kinds.add(type(outcome))
    assert kinds == {Note, Unreadable}
