"""A long note goes through in slices, and gives what it would give whole."""

import tracemalloc

import numpy as np
import pytest

from notesieve.consumer.events import outlines, result_events
from notesieve.consumer.ner import slices
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.parts import in_parts
from notesieve.consumer.results import Entity, Result, Step
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.events import Note


@pytest.fixture(scope="module")
def notes(invented_rows):
    prose = "\n".join(row["text"][:500] for row in invented_rows[::60])
    one_segment = " ".join(reversed(prose.lower().replace(".", ",").split()))
    texts = [prose, "Gout.", one_segment, "ER, PR, HER2, " * 100, "x" * 900 + " " * 900 + "Asthma", "ER,PR," * 150]
    return [Note(note_id=str(number), text=text) for number, text in enumerate(texts)]


@pytest.fixture
def thin_slices(monkeypatch):
    def cut():
        monkeypatch.setattr(slices, "SLICE_CHARACTERS", 331)
        monkeypatch.setattr(slices, "_SLICE_TOKENS", 97)
        monkeypatch.setattr(slices, "_MARGIN", 40)
        monkeypatch.setattr("notesieve.consumer.verdicts._SLICE_SPANS", 23)

    return cut


def test_slices_give_the_entities_and_features_of_the_whole(pipeline, notes, thin_slices):
    whole = pipeline.process(notes).results
    thin_slices()
    sliced = pipeline.process(notes).results
    assert sliced == whole
    features = [[entity.features for result in each for entity in result.entities] for each in (sliced, whole)]
    assert len(features[0]) > 100
    np.testing.assert_array_equal(*features)


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_slices_give_the_tokens_of_the_whole_under_any_tokenizer(tokenizers, notes, thin_slices, kind):
    tokenizer, segments = tokenizers[kind].backend_tokenizer, [note.text for note in notes]
    thin_slices()
    np.testing.assert_equal(
        vars(slices.sliced_tokens(tokenizer, segments, Stopwatch())), vars(tokenize(tokenizer, segments))
    )


def test_every_stage_of_a_long_segment_can_be_stopped_between_its_slices(pipeline, thin_slices, monkeypatch):
    thin_slices()
    checkpoints = []
    watch = Stopwatch(lambda: checkpoints.append(None))
    stages, stage = [], watch.stage
    monkeypatch.setattr(watch, "stage", lambda name: stages.append(name) or stage(name))
    pipeline.process([Note(note_id="n", text="tamoxifen for pneumonia, " * 200)], watch)
    assert len(checkpoints) == len(stages)
    assert all(stages.count(name) > 5 for name in ("tokenize", "encode", "decode", "features", "verdicts"))


def test_entities_past_the_limit_lose_their_features_and_nothing_that_is_published(pipeline, notes, monkeypatch):
    def events(results):
        return [result_events(result, bundle="b", backend="onnx", timestamp_ms=0) for result in results]

    in_full = pipeline.process(notes).results
    monkeypatch.setattr("notesieve.consumer.pipeline.ENTITIES_IN_FULL", 2)
    lean = pipeline.process(notes).results
    assert (lean, events(lean)) == (in_full, events(in_full))
    assert any(entity.path for result in lean for entity in result.entities[2:])
    for result in lean:
        assert [bool(len(entity.features)) for entity in result.entities] == [
            number < 2 for number in range(len(result.entities))
        ]


def test_encoding_an_event_takes_less_memory_than_its_json():
    path = (Step("Span_mean_prob", "<=", 0.5, 0.25),) * 8
    entities = tuple(Entity("biomarker", "ER", at, at + 2, "weak", 0.5, 0.9, path=path) for at in range(2000))
    _, weak = outlines(Result(Note(note_id="n", text=""), entities, 0), bundle="b", backend="onnx", timestamp_ms=0)
    in_parts(weak.head, [weak.event_of(entities[0])], 20_000)  # pydantic builds a model's code at its first use
    tracemalloc.start()
    parts = in_parts(weak.head, weak.entity_events(), 20_000)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [len(part) for part in parts] == [len(bytes(part)) for part in parts]
    assert peak < sum(map(len, parts)) / 2
