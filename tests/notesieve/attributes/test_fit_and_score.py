from dataclasses import replace
from pathlib import Path

import pytest

from notesieve.attributes.examples import parse_marked
from notesieve.attributes.fit import fit_weights
from notesieve.attributes.score import score_entities
from notesieve.consumer.annotators.attributes import Attributes
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.annotators.rules import load_rules
from notesieve.corpora import read_corpus

WARDS = Path(__file__).parents[4] / "shared" / "corpora" / "wards" / "calibration.jsonl"


def answers(marked):
    note = parse_marked(marked)
    pairs = zip(note.as_result().entities, note.mentions, strict=True)
    return [replace(entity, attributes=mention.attributes) for entity, mention in pairs]


def test_attributes_are_scored_by_value_and_opposite_results_are_counted():
    note = parse_marked("{B:ER|positive;value=90 %} {B:PR|negative} {B:HER2|negative} {B:AR|positive}")
    given = answers("{B:ER|positive;value=90%} {B:PR|positive} {B:HER2|equivocal} {B:AR|site=skin}")
    scores = score_entities([note], [given])
    result = scores.by_name["result"]
    assert (result.recall.count, result.precision.total, result.recall.total) == (1, 3, 4)
    assert scores.by_name["value"].f1.value == 1
    assert "site" not in scores.by_name
    assert (scores.opposite.count, scores.opposite.total) == (1, 3)


def test_a_mention_with_unlabelled_attributes_is_not_scored():
    note = parse_marked("{B:ER|positive} {B:PR}")
    note = replace(note, mentions=(note.mentions[0], replace(note.mentions[1], attributes=None)))
    scores = score_entities([note], [answers("{B:ER|positive} {B:PR|positive}")])
    assert scores.by_name["result"].precision.total == 1


def test_fitted_weights_learn_a_corpus_s_own_wording(tmp_path):
    def status_by(annotator):
        result = parse_marked("Shelved {M:zorbinib}.").as_result()
        document = Document.of(result.note.text, result.entities, load_rules(None))
        return [each.value for each in annotator.annotate(document, result).entities[0].attributes]

    notes = [parse_marked(f"Shelved {{M:drug{number}|past}}. Kept {{M:other{number}}}.") for number in range(20)]
    fit_weights(notes).save(tmp_path / "weights.json")
    fitted, shipped = Attributes(tmp_path / "weights.json"), Attributes()
    assert (status_by(fitted), status_by(shipped)) == (["past"], [])
    assert fitted.digest != shipped.digest


@pytest.mark.skipif(not WARDS.exists(), reason="the corpora in ../shared/corpora are absent")
def test_the_shipped_weights_keep_their_accuracy():
    notes, annotators = read_corpus(WARDS).notes, Annotators.load()
    scores = score_entities(notes, (annotators.annotate(note.as_result()).entities for note in notes))
    floors = {"dose": 0.97, "route": 0.96, "result": 0.95, "value": 0.95, "frequency": 0.95}
    floors |= {"status": 0.89, "laterality": 0.89, "variant": 0.9, "site": 0.87}
    assert {name for name, floor in floors.items() if scores.by_name[name].f1.value < floor} == set()
    assert scores.opposite.value < 0.01
