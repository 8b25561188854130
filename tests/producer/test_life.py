"""A note's life, from the feed through the worker to the subscriber that the docs print."""

import contextlib
import json
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator

from notesieve.inputs import Inputs
from tests.support.feeds import mdm, obx
from tests.support.kafka import wait_for
from tests.support.producing import publish
from tests.support.workers import drain

ROOT = Path(__file__).parents[2]
(SUBSCRIBER,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/events.md").read_text(encoding="utf-8"), re.DOTALL)
ILL, TREATED = obx("The patient has pneumonia."), obx("She was started on tamoxifen.")


def life(name):
    return "".join(
        [
            *(mdm("T02", f"{name}-edited", ILL), mdm("T08", f"{name}-edited", TREATED), mdm("T04", f"{name}-edited")),
            *(mdm("T08", f"{name}-restored", text) for text in (ILL, TREATED, ILL)),
            mdm("T06", f"{name}-addendum", ILL, parent=f"{name}-edited"),
            *(mdm("T02", f"{name}-old", ILL), mdm("T10", f"{name}-new", TREATED, parent=f"{name}-old")),
            *(mdm("T02", f"{name}-cancelled", ILL), mdm("T11", f"{name}-cancelled", patient="")),
            *(mdm("T02", f"{name}-moved", ILL), mdm("T08", f"{name}-moved", TREATED, patient="P2")),
        ]
    )


def outcome_of_life(name):
    ill, treated, retracted = ("final", ["pneumonia"]), ("final", ["tamoxifen"]), ("retracted", [])
    ends = {"edited": treated, "restored": ill, "addendum": ill, "old": retracted, "new": treated}
    return {f"{name}-{note}": end for note, end in (ends | {"cancelled": retracted, "moved": treated}).items()}


def subscribe(kafka, folder):
    """Runs the docs' subscriber to the end of the strong topic, and gives each note's status and entities."""
    topic, database = kafka.settings().strong_topic, folder / "entities.db"
    kafka.send([kafka.events(topic)[0] | {"note_id": "end", "result_id": "end", "part": 1, "parts": 1}], topic)

    def table():
        assert process.poll() is None, "the subscriber died"
        with contextlib.suppress(sqlite3.OperationalError), contextlib.closing(sqlite3.connect(database)) as db:
            notes = {
                json.loads(key)[1]: (status, []) for key, status in db.execute("SELECT identity, status FROM notes")
            }
            if "end" in notes:
                for key, text in db.execute("SELECT identity, text FROM entities"):
                    notes[json.loads(key)[1]][1].append(text)
                return {name: state for name, state in notes.items() if name != "end"}
        return None

    with subprocess.Popen([sys.executable, "-c", SUBSCRIBER, kafka.bootstrap_servers, database, topic]) as process:
        try:
            return wait_for(table, "the subscriber to catch up")
        finally:
            process.kill()


@pytest.mark.kafka
def test_the_docs_subscriber_ends_with_the_right_table(kafka, pipeline, tmp_path):
    (tmp_path / "life.hl7").write_bytes(life("sent").encode())
    publish(Inputs([tmp_path / "life.hl7"]), kafka.settings())
    long = {"note_id": "long", "text": "The patient has pneumonia.\n" * 40, "revision": 2}
    kafka.send([life("raw").encode(), long, long | {"text": "Tamoxifen.", "revision": 1}], key=b"one")
    drain(kafka, pipeline, max_record_bytes=2048)

    events = kafka.events(kafka.settings().strong_topic, kafka.settings().weak_topic)
    validator = Draft202012Validator(json.loads((ROOT / "docs/contracts/result.schema.json").read_bytes()))
    assert all(map(validator.is_valid, events)) and any(event["parts"] > 1 for event in events)
    expected = outcome_of_life("sent") | outcome_of_life("raw") | {"long": ("final", ["pneumonia"] * 40)}
    assert subscribe(kafka, tmp_path) == expected


@pytest.mark.kafka
def test_replaying_the_sample_life_leaves_only_the_addendum(kafka, pipeline, tmp_path):
    samples = ROOT.parent / "shared/feeds/hl7v2"
    if not samples.exists():
        pytest.skip("the sample feeds in ../shared/feeds are absent")
    publish(Inputs(sorted(samples.glob("*life_*"))), kafka.settings())
    drain(kafka, pipeline)
    statuses = {name: status for name, (status, _) in subscribe(kafka, tmp_path).items()}
    assert statuses == {"DOC12345": "retracted", "DOC12346": "final", "DOC12347": "retracted"}


def test_extract_s_events_end_in_the_same_state_by_the_same_rule():
    command = [sys.executable, "-m", "notesieve", "extract", "--threads", "1", "-"]
    output = subprocess.run(command, input=life("n").encode(), capture_output=True, check=True).stdout
    events = [event for event in map(json.loads, output.splitlines()) if event["verdict"] == "strong"]
    standing = {
        event["note_id"]: (event["status"], [entity["text"] for entity in event["entities"]])
        for event in sorted(events, key=lambda event: event["revision"])  # a stable sort: of equals, the later
    }
    assert standing == outcome_of_life("n")
