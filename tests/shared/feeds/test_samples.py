"""The sample feeds beside the repository, against their expected.json."""

import json
from pathlib import Path

import pytest

from notesieve.producer.inputs import find_files, read_input
from notesieve.shared.events import Note
from notesieve.shared.feeds import Skipped, Unreadable, decode_record
from notesieve.shared.feeds.columns import ReadOptions

FEEDS = Path(__file__).parents[4] / "shared" / "feeds"
if not (FEEDS / "expected.json").exists():
    pytest.skip("the sample feeds in ../shared/feeds are absent", allow_module_level=True)

DEAD_LETTERS = {
    "fhir/uscore_report_url_only.json": "unresolved_attachment",
    "fhir/uscore_bundle_url_only.json": "unresolved_attachment",
    "fhir/r4_report_fake_pdf.json": "bad_attachment",
    "ccda/Unstructured_Document_reference.xml": "unresolved_attachment",
}


def each(value, count):
    return value if isinstance(value, list) else [value] * count


@pytest.mark.parametrize("case", json.loads((FEEDS / "expected.json").read_bytes()), ids=lambda case: case["file"])
def test_sample_gives_what_is_expected_as_a_record_and_as_a_file(case):
    path = FEEDS / case["file"]
    outcomes = list(decode_record(path.read_bytes()))
    assert [outcome for outcome, _ in read_input(find_files([path])[0], ReadOptions())] == outcomes

    if case["file"] in DEAD_LETTERS:
        assert {(type(outcome), outcome.reason) for outcome in outcomes} == {(Unreadable, DEAD_LETTERS[case["file"]])}
        assert [outcome.note_id for outcome in outcomes] == each(case["note_id"], 1)
    elif case["has_note"] or "retracts" in case:
        assert {type(outcome) for outcome in outcomes} == {Note}
        assert [note.note_id for note in outcomes] == each(case["note_id"], 1)
        assert [note.patient_id for note in outcomes] == each(case["patient_id"], len(outcomes))
        text = " ".join(word for note in outcomes for word in note.text.split())
        assert [phrase for phrase in case["must_contain"] if phrase not in text] == []
        assert (outcomes[0].replaces, outcomes[0].appends) == (case.get("replaces"), case.get("appends"))
        assert (outcomes[0].status == "retracted") == ("retracts" in case) == (not text)
    else:
        assert {type(outcome) for outcome in outcomes} == {Skipped}
