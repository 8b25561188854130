"""Audit and feedback events made by hand, and the programs that tests of monitoring need."""

import os
import shutil

import pytest

from notesieve.review.cases import Case, Passage
from notesieve.review.ledger import Snapshot
from notesieve.shared.stream_events import FeedbackEvent

WEAK_PATH = [{"feature": "Span_joint_prob", "op": "<=", "threshold": 0.5, "value": 0.4}]


def program(*names, needed_in_ci=True):
    """The first of these on PATH. With none the test skips, except in CI."""
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    return (pytest.fail if needed_in_ci and os.environ.get("CI") else pytest.skip)(f"needs {names[0]} on PATH")


def audit(
    name, verdict="strong", passage=("Treated for ", "pneumonia", " in May."), label="problem", entity=(), **changes
):
    before, text, _ = passage
    place = {"start": len(before), "end": len(before) + len(text)}
    weak = verdict == "weak"
    return {
        "entity": {
            "id": name,
            "label": label,
            "text": text,
            **place,
            "probability": 0.25 if weak else 0.9,
            "ner_score": 0.9,
            "assertion": "present",
            "section": None,
            "path": WEAK_PATH if weak else None,
            **dict(entity),
        },
        "verdict": verdict,
        "result_id": "r",
        "note_id": f"note-{name}",
        "source": "lab",
        "revision": 1,
        "feed": "lab",
        "bundle": "b1",
        "backend": "onnx",
        "features": {},
        "sampling_rate": 0.05 if weak else 0.01,
        "snippet": "".join(passage),
        "snippet_start": place["start"],
        "snippet_end": place["end"],
        **changes,
    }


def feedback(name, answer="right", **changes):
    return {"entity_id": name, "reviewer": "script", "time": "2026-01-05T10:00:00Z", "answer": answer, **changes}


def case(name, verdict="strong", **changes):
    fields = {
        "label": "problem",
        "probability": 0.9,
        "bundle": "b1",
        "feed": "lab",
        "note": (None, name),
        "time": 0,
        "sampling_rate": 1,
        "lot": name.encode(),
        "partition": 0,
        "offset": 0,
        "passage": Passage("", "", "", 0, False),
        "facts": (),
        "reasons": (),
        "features": None,
    }
    return Case(id=name, verdict=verdict, **fields | changes)


def snapshot_of(cases, answers):
    """Each of `answers`, by the case's id, is a word such as "right"."""
    events = {answer: FeedbackEvent(**feedback("", answer)) for answer in set(answers.values())}
    return Snapshot(cases, {name: events[answer] for name, answer in answers.items()})
