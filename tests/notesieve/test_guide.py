"""Follows docs/guide.md, for a site that has its own names for treatments."""

import json
import shlex
from contextlib import contextmanager

import pytest

from benchmarks.worker_process import NOTESIEVE, WorkerProcess
from notesieve.consumer.bundle import Bundle
from notesieve.shared.shadow import shadow_settings
from tests.support.kafka import wait_for
from tests.support.models import write_notes
from tests.support.pages import follow, shell_blocks
from tests.support.workers import QUICK, drain

pytestmark = pytest.mark.kafka

DRAW, MEASURE, LEARN, SHADOW, COMPARE, DELETE_SHADOW, LINK, SERVE = shell_blocks("guide.md")
NAMES = {
    "medication": ["tamoxifen", "letrozole", "aspirin", "warfarin", "insulin"],
    "problem": ["pneumonia", "anemia", "chest pain"],
    "treatment": ["green route", "long week"],
}
EXPORTS = {"for-testing": "test.json", "for-training": "train.json", "for-fitting": "calibration.json"}


def site_note(number):
    drug, problem, local = (names[number % len(names)] for names in NAMES.values())
    text = f"Visit {number}. Takes {drug}, and has {problem}. Stays on the {local} until Friday."
    return {"note_id": f"n{number}", "patient_id": f"p{number}", "text": text}


def corrected(tasks):
    """Returns Label Studio's export of the tasks. Some problems are overlooked, so that `fit` has errors to go by."""
    for number, task in enumerate(tasks):
        text = task["data"]["text"]
        regions = [
            {"value": {"start": text.index(name), "end": text.index(name) + len(name), "labels": [label]}}
            for label, names in NAMES.items()
            for name in names
            if name in text and (label != "problem" or number % 10)
        ]
        task |= {"id": number, "annotations": [{"result": regions, "lead_time": 30}]}
    return tasks


@contextmanager
def serving(command, site, variables, log_name):
    """Runs a `notesieve worker` command of the page in the site's folder, and stops it as an operator would."""
    in_site = ("env", "-C", site, *NOTESIEVE, *shlex.split(command)[1:])
    with WorkerProcess(site / log_name, variables, in_site) as worker:
        wait_for(lambda: worker.process.poll() is not None or worker.get("/readyz")[0] == 200, "the worker")
        assert worker.process.poll() is None, worker.log
        yield
        worker.process.terminate()
        assert worker.process.wait(120) == 0, worker.log


def test_from_unlabelled_notes_to_a_promoted_bundle(kafka, pipeline, tmp_path):
    variables, production = kafka.environment | QUICK, kafka.settings()
    shadow = shadow_settings(production, "site-1")
    (tmp_path / "notes").mkdir()
    write_notes(tmp_path / "notes" / "export.jsonl", map(site_note, range(320)))

    follow(DRAW, tmp_path)
    for sample, export in EXPORTS.items():
        tasks = json.loads((tmp_path / sample / "tasks.json").read_bytes())
        (tmp_path / export).write_text(json.dumps(corrected(tasks)))
    follow(MEASURE + LEARN, tmp_path)
    assert all("treatment" in (tmp_path / page).read_text() for page in ("before.html", "after.html"))

    with serving(SHADOW, tmp_path, variables, "shadow-log"):
        kafka.send([site_note(1000)])
        drain(kafka, pipeline)
        kafka.events(shadow.strong_topic, shadow.weak_topic, at_least=2)
        assert "green route" in follow(COMPARE, tmp_path, variables).stdout
    assert f"{shadow.strong_topic}  deleted" in follow(DELETE_SHADOW, tmp_path, variables).stdout

    follow(LINK, tmp_path)
    with serving(SERVE, tmp_path, variables, "production-log"):
        kafka.send([{"note_id": "later", "text": "Stays on the long week until Friday. Had a left mastectomy."}])
        events = kafka.events(production.strong_topic, production.weak_topic, at_least=4)
    later = [event for event in events if event["note_id"] == "later"]
    assert {event["bundle"] for event in later} == {Bundle.open(tmp_path / "bundle-1").id}
    found = {(entity["text"], entity["label"]) for event in later for entity in event["entities"]}
    assert found == {("long week", "treatment"), ("mastectomy", "surgery")}
