import json

import pytest

from notesieve.shared.feeds import Skipped, decode_record
from tests.support.feeds import gist, obx, only, oru, record

NOTE = {"note_id": "n1", "text": "\n\nOK\r\n asthma 🙂 "}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_json_note_keeps_its_text_exactly(encoding):
    assert only(record(json.dumps(NOTE, ensure_ascii=False, indent=1).encode(encoding))).text == NOTE["text"]


@pytest.mark.parametrize("prefix", [b"\0\0\0\0\x07", b"\0\0\1\x86\xa1", b"\1" + bytes(range(16))])
def test_schema_registry_framing_is_taken_off_json_and_named_for_avro(prefix):
    assert gist(record(prefix + json.dumps(NOTE).encode())) == ["n1"]
    assert "Avro or Protobuf" in only(record(prefix + b"\x04n1\x0casthma, and more")).message


def test_a_tombstone_and_an_empty_value_are_skipped():
    assert list(decode_record(None)) == [Skipped("tombstone")]
    assert record(b"") == record(b" \n") == record(b"[]") == [Skipped("empty")]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"SECRET has asthma", "unknown_format"),
        (b"<?xml version='1.0'?><SECRET/>", "unknown_format"),
        (b'{"note_id": "SECRET", "text": "SECRET', "invalid_json"),
        (b"{'note_id': 'SECRET'}", "invalid_json"),
        (b'{"note_id": ' + b"1" * 5000 + b"}", "invalid_json"),
        (b'{"note_id": "SECRET", "text": "\xe9"}', "bad_encoding"),
        (b'{"text": "SECRET"}', "invalid_note"),
        (b'{"note_id": "SECRET", "text": "a", "timestamp": "SECRET"}', "invalid_note"),
        (b'["SECRET"]', "invalid_note"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_record_gives_its_reason_and_none_of_its_content(data, reason):
    fault = only(record(data))
    assert fault.reason == reason
    assert "SECRET" not in repr(fault)


def test_a_fault_carries_the_identity_where_it_is_known():
    fault = only(record({"note_id": 7, "source": "lab"}))
    assert (fault.source, fault.note_id) == ("lab", "7")


def test_a_raw_line_end_inside_a_string_is_part_of_the_text():
    assert only(record(b'{"note_id": "n", "text": "a\nb"}')).text == "a\nb"


def test_one_record_may_hold_several_notes_and_a_fault_costs_only_itself():
    lines = b'{"note_id": "a", "text": "",\n{"note_id": "b", "text": ""}\r\nnonsense\n{"note_id": "c", "text": ""}'
    assert gist(record(lines)) == ["invalid_json", "b", "invalid_json", "c"]
    assert gist(record(oru(obx("Gout.")) + "MSH|^~\\&|\r" + oru(obx("Gout."), note_id="R2"))) == [
        "R1",
        "invalid_hl7",
        "R2",
    ]
