import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.consumer.events import ResultTooLarge, encode, result_events
from notesieve.consumer.results import Entity, Result, Step
from notesieve.shared.events import Note, ResultEvent


def entity(start, verdict="strong", text="ER"):
    path = (Step("Span_mean_prob", "<=", 0.5, 0.25),) if verdict == "weak" else ()
    return Entity("biomarker", text, start, start + len(text), verdict, 0.5, 0.9, "present", None, path, np.zeros(1))


def events(entities=(), bundle="b", include_text=False, **fields):
    result = Result(Note(**{"note_id": "n", "text": "ER ER", **fields}), tuple(entities), tokens=2)
    return result_events(result, bundle=bundle, backend="onnx", timestamp_ms=1000, include_text=include_text)


def test_a_note_gives_one_event_for_each_verdict_with_one_id_and_paths_on_the_weak():
    strong, weak = events([entity(0), entity(3, "weak")])
    assert (strong.verdict, weak.verdict, strong.result_id) == ("strong", "weak", weak.result_id)
    assert (strong.revision, strong.text) == (1000, None)
    assert strong.entities[0].path is None
    assert weak.entities[0].path[0].value == 0.25
    assert strong.entities[0].id != weak.entities[0].id


def test_an_id_rests_on_identity_revision_text_and_bundle_alone():
    changes = [{}, {"note_id": "m"}, {"source": "s"}, {"revision": 0}, {"text": "ER"}, {"bundle": "c"}]
    changes += [{"status": "retracted"}]
    assert len({events([entity(0)], **change)[0].entities[0].id for change in changes}) == len(changes)
    assert events(patient_id="p", revision=1000)[0].result_id == events()[0].result_id


def test_a_replacement_retracts_the_old_note_at_a_revision_that_beats_a_feeds_own_count():
    *_, strong, weak = found = events([entity(0)], source="s", replaces="old", revision=1)
    assert len(found) == 4
    for event in (strong, weak):
        assert (event.source, event.note_id, event.status, event.entities) == ("s", "old", "retracted", [])
        assert event.revision == 1000


def test_a_note_that_replaces_itself_is_not_retracted():
    assert [event.status for event in events(replaces="n")] == ["final", "final"]


@settings(deadline=None, max_examples=60)
@given(st.text(max_size=40), st.integers(0, 200), st.integers(0, 40), st.integers(1024, 5000))
def test_parts_fit_and_join_to_the_whole_event(piece, repeats, number, limit):
    entities = [entity(start, "weak", "é🙂") for start in range(number)]
    whole = events(entities, text=piece * repeats, include_text=True)[1]
    records = encode(whole, limit)
    parts = [ResultEvent(**json.loads(record)) for record in records]
    assert max(map(len, records)) <= limit
    assert [(part.part, part.parts) for part in parts] == [(n + 1, len(parts)) for n in range(len(parts))]
    joined = {"text": "".join(part.text for part in parts), "entities": [e for part in parts for e in part.entities]}
    assert parts[0].model_copy(update={"parts": 1, **joined}) == whole


@pytest.mark.parametrize("event", [events(metadata={"a": "x" * 2000})[0], events([entity(0, text="x" * 2000)])[0]])
def test_what_no_splitting_can_fit_is_refused(event):
    with pytest.raises(ResultTooLarge):
        encode(event, 2000)
