"""`produce --backfill` on Apache Kafka, with the worker's events judged by the subscriber's rule."""

import json

import pytest

from notesieve.shared.events import Note
from tests.support.producing import produce, publish
from tests.support.workers import drain

pytestmark = pytest.mark.kafka


def note(name, text="old", **fields):
    return {"note_id": name, "text": text, "patient_id": "p1", **fields}


def retraction(name, **fields):
    return {"note_id": name, "status": "retracted", **fields}


def live(kafka, *notes):
    publish([Note(**fields) for fields in notes], kafka.settings())


def backfill(kafka, *notes):
    marked = (fields | {"metadata": {"run": "backfill"}} for fields in notes)
    run = produce("--backfill", "-", sandbox=kafka, stdin="\n".join(map(json.dumps, marked)))
    assert run.returncode == 0, run.stderr
    return run.stderr


def standing(kafka, pipeline):
    """Return each standing note's text, with a star where its result comes from a backfill."""
    drain(kafka, pipeline, include_text=True)
    events = sorted(kafka.events(kafka.settings().strong_topic), key=lambda event: event["revision"])
    latest = {event["note_id"]: event for event in events}
    return {name: event["text"] + "*" * ("run" in event["metadata"]) for name, event in latest.items() if event["text"]}


def test_old_notes_lose_to_live_changes_and_renew_the_results_of_the_unchanged(kafka, pipeline):
    export = [
        *(note(name) for name in ("same", "edited", "retracted", "replaced", "restored")),
        *(note(f"counted-{name}", revision=3) for name in ("same", "edited", "retracted")),
        note("from-zero", revision=0),
        note("successor", replaces="restored"),
    ]
    live(kafka, *export)
    live(
        kafka,
        *(note("edited", "new"), retraction("retracted"), note("replacement", "new", replaces="replaced")),
        *(note("counted-edited", "new", revision=4), retraction("counted-retracted", revision=3, patient_id="p1")),
        *(note("from-zero", "new", revision=0), note("restored", "new"), note("kept", "new")),
    )
    report = backfill(kafka, *export, retraction("kept"), note("edited-later"), note("missed"))
    live(kafka, note("edited-later", "new", revision=1))

    renewed = dict.fromkeys(["same", "counted-same", "successor", "missed"], "old*")
    changed = ["edited", "replacement", "counted-edited", "from-zero", "restored", "kept", "edited-later"]
    assert standing(kafka, pipeline) == renewed | dict.fromkeys(changed, "new")
    assert "a live note outranks 9" in report


def test_an_export_s_own_changes_keep_their_order_and_a_later_export_follows_it(kafka, pipeline):
    backfill(
        kafka,
        *(note("moved", f"edit {number}", patient_id=f"p{number}") for number in range(8)),
        *(note("cancelled", revision=5), retraction("cancelled")),
        *(note("counted", "second", revision=2), note("counted", "first", revision=1)),
        *(note("before", revision=9), note("a", replaces="before", revision=1)),
        *(note("b", replaces="after", revision=1), note("after", revision=9)),
        note("later", "January"),
    )
    backfill(kafka, note("later", "February", patient_id="p2"), note("before", revision=9))
    expected = {"moved": "edit 7*", "counted": "second*", "a": "old*", "b": "old*", "later": "February*"}
    assert standing(kafka, pipeline) == expected
