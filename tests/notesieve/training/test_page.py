"""Runs the commands of docs/training.md as they stand, on a small corpus."""

import re

import pytest

from notesieve.consumer.pipeline import Pipeline
from notesieve.training.recipe import DEFAULT_ENCODER
from tests.support.models import hub_model, write_notes
from tests.support.pages import follow, shell_blocks
from tests.support.training import spans_in
from tests.support.workers import drain

pytestmark = pytest.mark.hub

FROM_NOTES, FROM_THE_HUB = shell_blocks("training.md")
DRUGS = ["tamoxifen", "letrozole", "aspirin", "warfarin", "insulin", "cisplatin"]
PEOPLE = ["Maria", "John", "Ahmed", "Chen", "Olga", "Peter", "Fatima", "David"]


def row(number, before, name, after, label):
    entities = [{"start": len(before), "end": len(before) + len(name), "label": label}]
    return {"note_id": str(number), "text": f"{before}{name}{after} Visit {number}.", "entities": entities}


def prescriptions(first, count):
    return [row(n, "She takes ", DRUGS[n % 6], " daily.", "drug") for n in range(first, first + count)]


def served(kafka, bundle, text):
    kafka.send([{"note_id": "n1", "text": text}])
    drain(kafka, Pipeline.load(bundle))
    events = kafka.events(kafka.settings().strong_topic, kafka.settings().weak_topic, at_least=2)
    return [(entity["label"], entity["text"], entity["start"]) for event in events for entity in event["entities"]]


def test_from_annotated_notes_to_a_new_model(tmp_path):
    hub_model(DEFAULT_ENCODER)
    (tmp_path / "unlabelled").mkdir()
    write_notes(tmp_path / "unlabelled" / "notes.jsonl", prescriptions(1, 60))
    write_notes(tmp_path / "train.jsonl", prescriptions(100, 200))

    told = follow(FROM_NOTES, tmp_path).stderr

    assert "Epoch 5: strict F1 1.000, kept" in told
    assert " left)" in told
    assert spans_in(tmp_path / "model", ["She takes aspirin daily."]) == [("aspirin", "drug")]


@pytest.mark.kafka
def test_from_a_model_on_the_hub_to_a_served_bundle(kafka, tmp_path):
    hub_model("dslim/bert-base-NER")
    endings = [".", " about Lyme disease.", " about West Nile virus.", " about a Foley."]
    rows = [row(n, "We spoke to ", PEOPLE[n // 4], endings[n % 4], "person") for n in range(32)]
    write_notes(tmp_path / "people.jsonl", rows)

    follow(FROM_THE_HUB, tmp_path)

    bundle = tmp_path / "hub-bundle"
    assert re.search(r'"revision": ?"[0-9a-f]{40}"', (bundle / "manifest.json").read_text())
    assert [path.name for path in (bundle / "ner").iterdir()] == ["definitions.json"]
    assert served(kafka, bundle, "🙂 Back from New Zealand.") == [("LOC", "New Zealand", 12)]
