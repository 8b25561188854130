import subprocess
import sys

import pytest

from notesieve.consumer.pipeline import Pipeline
from notesieve.shared.events import Note


@pytest.fixture(scope="module")
def notes(invented_rows):
    # With the words backwards, so that the model meets text that it wasn't trained on and has doubts.
    texts = [" ".join(reversed(row["text"][:700].split(" "))) for row in invented_rows[::40]]
    return [Note(note_id=str(index), text=text) for index, text in enumerate([*texts, "", "Gout.", texts[0]])]


def outcome(results):
    return {r.note.note_id: [(entity, entity.features.tolist()) for entity in r.entities] for r in results}


@pytest.mark.parametrize("backend", ["onnx-int8-static", "onnx-int8", "torch"])
def test_a_notes_entities_depend_on_neither_batch_nor_order_nor_cache(notes, backend, monkeypatch):
    plain = Pipeline.load(device="cpu", backend=backend, cache_megabytes=0, threads=1)
    alone = outcome(plain.process([note]).results[0] for note in notes)
    assert {entity.verdict for found in alone.values() for entity, _ in found} == {"strong", "weak"}
    assert outcome(plain.process(notes).results) == alone

    monkeypatch.setattr("notesieve.consumer.ner.recognizer._CPU_CHUNK_CHARACTERS", 2000)
    cached = Pipeline.load(device="cpu", backend=backend, threads=1)
    assert outcome(cached.process(notes[::-1]).results) == alone
    again = cached.process(notes)
    assert outcome(again.results) == alone
    assert again.cache_hits > again.cache_misses == 0


def test_weak_entities_always_have_a_path_and_strong_ones_when_asked(pipeline, notes):
    for result in pipeline.process(notes).results:
        assert all(bool(entity.path) == (entity.verdict == "weak") for entity in result.entities)
    (result,) = Pipeline.load(strong_paths=True).process([Note(note_id="n", text="She takes tamoxifen.")]).results
    assert [(entity.verdict, bool(entity.path)) for entity in result.entities] == [("strong", True)]


def test_a_retracted_note_gives_no_entities_whatever_its_text(pipeline):
    (result,) = pipeline.process([Note(note_id="n", text="Has pneumonia.", status="retracted")]).results
    assert result.entities == ()


def test_no_notes_give_no_results(pipeline):
    assert pipeline.process([]).results == ()


def test_a_cpu_worker_starts_without_torch():
    program = (
        "import sys, notesieve.consumer.pipeline as p;"
        "print(p.Pipeline.load(device='cpu').backend, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["onnx-int8-static", "False"]
