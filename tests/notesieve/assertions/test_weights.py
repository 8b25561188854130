from pathlib import Path

import pytest

from notesieve.assertions.examples import parse_marked
from notesieve.assertions.fit import fit_weights
from notesieve.assertions.score import score_on_gold_spans
from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.annotators.rules import load_rules
from notesieve.corpora import read_corpus
from tests.support.context import assert_as_marked

CALIBRATION = Path(__file__).parents[4] / "shared/corpora/clinical/calibration.jsonl"


def test_weights_fitted_on_a_sites_notes_learn_its_words_and_no_rare_name(tmp_path):
    names = ["fever", "cough", "rash", "edema", "pain"] * 6
    notes = [parse_marked(frame.format(name), "sign") for name in names for frame in ("Sans [-{}].", "Avec [{}].")]
    notes.append(parse_marked("Zebulon [-fever].", "sign"))
    fit_weights(notes, load_rules()).save(tmp_path / "site.json")
    (tmp_path / "site.toml").write_text('weights = "site.json"')

    assert_as_marked(Annotators.load(tmp_path / "site.toml"), "Sans [-nausea]. Avec [vertigo]. No [-chills].", "sign")
    assert "zebulon" not in (tmp_path / "site.json").read_text()


def test_a_miss_and_a_false_alarm_are_counted_against_their_assertions():
    notes = [parse_marked("No [-fever]. Has [-gout]. No [rash]. No [-cough].")]
    scores = score_on_gold_spans(Annotators.load(), notes).by_class
    counts = {name: (of.recall.total, of.precision.total, of.recall.count) for name, of in scores.items()}
    assert counts == {"present": (1, 1, 0), "absent": (3, 3, 2), "possible": (0, 0, 0), "family": (0, 0, 0)}


@pytest.mark.skipif(not CALIBRATION.exists(), reason="needs ../shared/corpora")
def test_the_stored_weights_still_fit_the_rules_and_the_features():
    scores = score_on_gold_spans(Annotators.load(), read_corpus(CALIBRATION).notes).by_class
    assert scores["absent"].f1.value > 0.94
    assert scores["family"].f1.value > 0.85
    assert scores["possible"].f1.value > 0.78
