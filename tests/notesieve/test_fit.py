"""`fit`, then `evaluate` with what it wrote."""

import re
import shutil

import pytest

from notesieve.consumer.bundle import DEFAULT_BUNDLE, Bundle
from notesieve.corpora import read_corpus
from notesieve.evaluation.trial import run_trial
from notesieve.fitting.fit import FitSettings, fit
from notesieve.fitting.ner_source import Ner
from notesieve.shared.errors import CorpusError
from notesieve.shared.settings import ModelSettings
from tests.support.commands import finished
from tests.support.models import INVENTED_NOTES, write_notes


def garbled(rows):
    """As by bad OCR, with offsets unmoved: notes that the default model hasn't seen and makes mistakes on."""
    return [row | {"text": row["text"].translate(str.maketrans("luLU", "1n1N"))} for row in rows]


@pytest.fixture(scope="module")
def corpus(invented_rows, tmp_path_factory):
    return write_notes(tmp_path_factory.mktemp("corpus") / "notes.jsonl", garbled(invented_rows[-60::2]))


def test_a_fitted_bundle_keeps_its_budget_on_new_notes_and_has_every_baseline(corpus, invented_rows, tmp_path):
    new = write_notes(tmp_path / "new.jsonl", garbled(invented_rows[-59::2]))
    more = write_notes(tmp_path / "more.jsonl", garbled(invented_rows[-70:-60]))
    options = ["--budget", "10%", "--budget", "grade=0", "--unlabelled", more, "--dropout-passes", 2, "--bins", 5]
    (tmp_path / "types.toml").write_text('[[types]]\nlabel = "test"\nmeaning = "Ours."')
    options += ["--definitions", tmp_path / "types.toml"]
    run = finished("fit", corpus, "--ner", DEFAULT_BUNDLE / "ner", "--out", tmp_path / "bundle", *options)
    assert run.returncode == 0, run.stderr
    assert re.search(r"Nothing is flagged for .*grade", run.stdout)

    trial = run_trial(read_corpus(new).notes, ModelSettings(bundle=tmp_path / "bundle", threads=1))

    assert [each.name for each in trial.filters] == [
        "threshold",
        "temperature",
        "mc_dropout",
        "paper_tree",
        "notesieve",
    ]
    assert "PDM_O-tag_WCount_bkt_0.8-1.0" in trial.bundle.feature_names
    assert trial.warnings == []
    assert [each.meaning for each in trial.bundle.definitions.types if each.meaning] == ["Ours."]
    judged = [
        (any((m.start, m.end, m.label) == (e.start, e.end, e.label) for m in note.mentions), e.verdict == "weak")
        for note, entities in zip(trial.notes, trial.predictions, strict=True)
        for e in entities
    ]
    assert [weak for _, weak in judged] == trial.filters[-1].weak[0.1].tolist()
    lost, removed = ([weak for right, weak in judged if right == kind] for kind in (True, False))
    assert sum(lost) / len(lost) < 0.16
    assert sum(removed) / len(removed) > 0.3


def test_the_papers_tree_uses_only_its_features_and_needs_no_lexicon(corpus, tmp_path):
    notes, model = read_corpus(corpus).notes, shutil.copytree(DEFAULT_BUNDLE / "ner", tmp_path / "model")
    fit(notes, Ner.open(str(model), with_lexicon=False), tmp_path / "bundle", FitSettings(paper=True))
    shutil.rmtree(model)

    used = {node.feature for node in Bundle.open(tmp_path / "bundle").tree.nodes if hasattr(node, "feature")}
    assert used
    assert Bundle.open(tmp_path / "bundle").definitions == Bundle.open().definitions
    assert not [name for name in used if name.startswith(("Span", "Note", "Lexicon"))]
    assert not list((tmp_path / "bundle").rglob("lexicon*"))
    (warning,) = run_trial(notes[:3], ModelSettings(bundle=tmp_path / "bundle")).warnings
    assert "fitted on 3 of these notes" in warning


def test_the_ners_own_training_notes_are_refused(tmp_path):
    with pytest.raises(CorpusError, match="trained on 20 of these 20 notes"):
        fit(read_corpus(INVENTED_NOTES).notes[:20], Ner.of_bundle(None, with_lexicon=True), tmp_path, FitSettings())


def test_a_corpus_with_other_types_is_refused(corpus, tmp_path):
    notes = read_corpus(corpus, {"medication": "Drug"}).notes
    with pytest.raises(CorpusError, match="rename its own with --types"):
        fit(notes, Ner.of_bundle(None, with_lexicon=True), tmp_path, FitSettings())
