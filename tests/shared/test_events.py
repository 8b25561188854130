import json

import pytest
from pydantic import ValidationError

from notesieve.shared.events import MAX_NOTE_CHARACTERS, Note


@pytest.mark.parametrize(("given", "read"), [(17, "17"), (17.0, "17"), (2**70, str(2**70)), ("007", "007")])
def test_a_numeric_id_is_read_as_its_digits(given, read):
    note = Note(note_id=given, patient_id=given, text="")
    assert (note.note_id, note.patient_id) == (read, read)


@pytest.mark.parametrize(
    "change",
    [
        *({"note_id": value} for value in ("", " ", None, True, 1.5, 1e20, "x" * 1001)),
        *({"text": value} for value in (None, 7, "x" * (MAX_NOTE_CHARACTERS + 1))),
        *({"revision": value} for value in (-1, 2**63, 1.5)),
        {"status": "signed"},
        {"metadata": {"a": "x" * 70_000}},
        {"metadata": {"a": json.loads("[" * 40 + "]" * 40)}},
    ],
    ids=lambda change: str(change)[:30],
)
def test_a_bad_field_is_refused_by_name_without_its_input(change):
    with pytest.raises(ValidationError) as refusal:
        Note.model_validate({"note_id": "SECRET", "text": "SECRET", **change})
    assert next(iter(change)) in str(refusal.value)
    assert "SECRET" not in str(refusal.value)


def test_a_retraction_needs_no_text():
    assert Note(note_id="n", status="retracted", text=None).text == ""


def test_null_and_unknown_fields_are_as_if_absent():
    assert Note(note_id="n", text="a", status=None, metadata=None, ward=3) == Note(note_id="n", text="a")


def test_lone_surrogates_are_replaced_and_offsets_kept():
    note = Note(note_id="\udc00", text="\ud83d has asthma", metadata={"\ud800": ["\ud800"]})
    assert note.text[6:12] == "asthma"
    assert Note.model_validate_json(note.model_dump_json()) == note
