"""Replacements that take more than one message to see, judged by the subscriber's rule."""

import json

import pytest

from notesieve.shared.events import Note
from notesieve.shared.feeds import history
from notesieve.shared.feeds.history import History
from tests.support.feeds import attachment, bundle, cda, document_reference, obx, oru, record

NOW = 2_000_000_000_000


def standing(*feeds, rounds=1, forgetful=False):
    """Return the last word of each note that stands, after each feed has come as a record of its own."""
    memory, results = History(), {}
    for time, feed in enumerate(feeds * rounds, NOW):
        for note in (History() if forgetful else memory).follow(record(feed)):
            if not isinstance(note, Note):
                continue
            changes = [(note.note_id, time if note.revision is None else note.revision, note.text)]
            for note_id, revision, text in changes + ([(note.replaces, time, "")] if note.replaces else []):
                if revision >= results.get((note.source, note_id), (0, ""))[0]:
                    results[note.source, note_id] = (revision, text)
    return sorted(text.split()[-1] for _, text in results.values() if text)


def document(name, text=None, day=None, named=None, replaces=None, **fields):
    fields |= {"meta": {"lastUpdated": f"2040-01-0{day}T00:00:00Z"}} if day else {}
    fields |= {"masterIdentifier": {"system": "urn:a", "value": named}} if named else {}
    fields |= {"relatesTo": [{"code": "replaces", "target": replaces}]} if replaces else {}
    return document_reference(attachment(text or name), id=name, **fields)


def version(name, number, patient="p1", header=""):
    in_set = f'<setId root="1.2.4" extension="s"/><versionNumber value="{number}"/>{header}'
    return cda(f"{name}{number}", in_set).replace('"c1"', f'"{name}"').replace('"p1"', f'"{patient}"')


@pytest.mark.parametrize("forgetful", [False, True])
@pytest.mark.parametrize("day", [None, 3])
def test_a_note_marked_superseded_after_its_replacement_stays_retracted(day, forgetful):
    old, new = document("old"), document("new", replaces={"reference": "DocumentReference/old"})
    assert standing(old, new, document("old", day=day, status="superseded"), forgetful=forgetful) == ["new"]


def test_a_superseded_note_with_no_known_replacement_is_read_and_may_be_an_edit():
    superseded = document("a", "second", day=2, status="superseded")
    assert standing(superseded) == standing(document("a", "first", day=1), superseded) == ["second"]


def test_a_replaced_note_that_is_made_current_again_stands():
    new = document("new", replaces={"reference": "DocumentReference/old"})
    assert standing(document("old"), new, document("old", "restored")) == ["new", "restored"]


@pytest.mark.parametrize(
    "target",
    [
        {"identifier": {"system": "urn:a", "value": "7"}},
        {"identifier": {"value": "7"}},
        {"reference": "DocumentReference?identifier=urn%3Aa%7C7"},
    ],
)
@pytest.mark.parametrize("rounds", [1, 2])
def test_an_identifier_retracts_its_bearer_in_either_order_and_no_note_with_that_id(target, rounds):
    old, bystander, new = document("old", named="7"), document("7", named="8"), document("new", None, None, "9", target)
    assert standing(old, bystander, new, rounds=rounds) == standing(new, bystander, old, rounds=rounds) == ["7", "new"]


def test_an_identifier_of_another_system_or_patient_retracts_nothing():
    old = document("old", named="7")
    elsewhere = document("new", named="9", replaces={"identifier": {"system": "urn:b", "value": "7"}})
    stranger = document("new", named="9", replaces={"identifier": {"value": "7"}}, subject={"reference": "Patient/x"})
    assert standing(old, elsewhere) == standing(old, stranger) == standing(stranger, old) == ["new", "old"]


def test_a_document_is_named_by_its_bundle_s_identifier():
    def composition(name, **fields):
        return {"resourceType": "Composition", "id": name, "section": [{"text": {"div": name}}], **fields}

    first = bundle(composition("old"), type="document", identifier={"value": "D1"})
    relation = {"code": "replaces", "targetIdentifier": {"value": "D1"}}
    assert standing(first, composition("new", relatesTo=[relation])) == ["new"]


@pytest.mark.parametrize("order", ["123", "132", "321", "213", "1231"])
@pytest.mark.parametrize("same_id", [False, True])
def test_only_a_set_s_highest_version_stands(order, same_id):
    versions = [version("v" if same_id else f"v{number}-", number) for number in order]
    assert standing(*versions) == standing(*versions, rounds=2) == ["v3" if same_id else "v3-3"]


def test_a_set_joins_no_two_patients_and_an_addendum_in_it_replaces_nothing():
    appends = '<relatedDocument typeCode="APND"><parentDocument><id extension="a"/></parentDocument></relatedDocument>'
    assert standing(version("a", 1), version("b", 2, "p2"), version("c", 3, header=appends)) == ["a1", "b2", "c3"]


def test_a_batch_that_is_read_again_still_retracts_what_came_before_it():
    memory = History()
    readings = [list(memory.follow(record(feed))) for feed in (version("a", 1), version("b", 2), version("b", 2))]
    assert [[note.replaces for note in notes] for notes in readings] == [[None], ["a"], ["a"]]


def test_what_came_beside_omitted_text_is_cancelled_with_its_report():
    messages = oru(obx("gout", status="P")), oru(obx("", status="U"), obx("Phoned today"))
    assert standing(*messages) == ["gout", "today"]
    assert standing(*messages, oru(status="X")) == []


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(history, "REMEMBERED", 1)
    assert standing(version("a", 1), version("x", 1, "p2"), version("b", 2)) == ["a1", "b2", "x1"]


def test_a_sender_s_own_metadata_of_any_shape_does_no_harm():
    odd = {"format": "fhir", "identifiers": [1, {}], "replaces_identifiers": 3, "set_id": [], "version": "x"}
    assert standing(json.dumps({"note_id": "a", "text": "gout", "metadata": odd})) == ["gout"]
