"""Label Studio 1.23 wrote the files in `exports`, from invented notes that a script labelled in its editor and API."""

import json
from pathlib import Path

import pytest

from notesieve.corpora import Caveat, Irregularity, read_corpus
from notesieve.shared.errors import CorpusError

EXPORTS = Path(__file__).parent / "exports"
SUBMITTED = {
    "n1": [("visit 👩🏽\u200d⚕️.\r\nShe", "test"), ("wobbles", "problem")],  # dragged, with a space before the second
    "n2": [("letrozole", "medication")],  # the later of two annotations
    "n6": [],
    "n7": [("anastrozole", "medication"), ("breast cancer", "tumor")],  # the earlier of two, and the ground truth
    "n9": [("chest\r\npain", "problem"), ("nausea", "problem"), ("tamoxifen", "medication")],  # as pre-filled
}
COUNTS = {Irregularity.PADDED: 1, Caveat.UNSUBMITTED: 2, Caveat.COPIED: 1, Caveat.DISPUTED: 2, Caveat.PREFILLED: 5}


def found(corpus):
    return {note.note_id: [(note.text[m.start : m.end], m.label) for m in note.mentions] for note in corpus.notes}


def task(*values, data=None, **annotation):
    annotations = [{"result": [{"value": value} for value in values], **annotation}]
    return {"id": 7, "data": data or {"text": "😀 SECRET pain"}, "annotations": annotations}


def read(folder, *tasks):
    (folder / "ward.json").write_text(json.dumps(tasks))
    return read_corpus(folder / "ward.json")


def test_a_json_export_gives_what_was_submitted_and_counts_the_rest():
    corpus = read_corpus(EXPORTS / "label-studio.json")
    assert found(corpus) == SUBMITTED
    assert {note.source for note in corpus.notes} == {"clinic"}
    assert corpus.report.counts == COUNTS | {Caveat.SKIPPED: 1}


def test_a_json_min_export_gives_the_same_but_knows_no_ground_truth():
    corpus = read_corpus(EXPORTS / "label-studio-min.json")
    assert found(corpus) == SUBMITTED | {"n7": [("cancer", "tumor")]}
    assert corpus.report.counts == COUNTS


def test_a_folder_with_several_exports_gives_each_note_once():
    corpus = read_corpus(EXPORTS)
    assert len(corpus.notes) == len(SUBMITTED)
    assert found(corpus) == SUBMITTED


def test_another_project_may_have_its_own_field_controls_and_counting(tmp_path):
    pain = {"start": 10, "end": 14, "text": "pain"}
    values = pain | {"labels": ["sign"]}, pain | {"choices": ["mild"]}, pain | {"labels": []}, {"text": ["A remark."]}
    corpus = read(tmp_path, task(*values, data={"ward": "4B", "source": "😀 SECRET pain"}))
    assert found(corpus) == {"ward-1": [("pain", "sign")]}
    assert corpus.notes[0].source == "ward"
    assert corpus.report.counts == {Irregularity.RECOUNTED: 1, Irregularity.UNTYPED: 1}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (task(last_action="rejected"), "no note has been labelled yet: tasks that were skipped or rejected"),
        (task({"start": "SECRET", "end": 1, "labels": ["x"]}), "ward.json:1, task 7: start: "),
        (task({"start": "/p[1]", "startOffset": 0, "labels": ["x"]}), "Only a Text tag's are read"),
        (task(data={"text": "s3://notes/SECRET.txt"}), "only a link"),
        (task(data={"number": 1}), "holds no text"),
        (task(result="SECRET"), "annotations.0.result: "),
    ],
)
def test_an_export_that_cannot_be_used_is_refused_with_none_of_its_text(tmp_path, content, message):
    with pytest.raises(CorpusError, match=message) as refusal:
        read(tmp_path, content)
    assert "SECRET" not in str(refusal.value)
