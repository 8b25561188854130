from dataclasses import replace

import pytest

from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.tokens import tokenize
from notesieve.consumer.noise.lexicon import role_salts, string_keys
from notesieve.shared.errors import ConfigError
from notesieve.training.lexicon import build_lexicon
from notesieve.training.loop import Watcher
from notesieve.training.recipe import Head, Recipe
from notesieve.training.train import Material, train
from notesieve.training.validation import hold_out
from tests.support.training import NOTES, TAUGHT, TEXTS, note, quick, spans_in


@pytest.mark.parametrize(("kind", "every_piece"), [("wordpiece", True), ("bpe", False)])
def test_a_trained_model_finds_what_it_was_taught(encoder, tmp_path, kind, every_piece):
    train(Material(NOTES), tmp_path / "model", Recipe((encoder(kind),), labels_every_piece=every_piece), quick())
    assert spans_in(tmp_path / "model", TEXTS) == TAUGHT
    assert NerModel.open(tmp_path / "model").labels_every_piece == every_piece


def test_swapped_in_names_are_learnt(encoder, tmp_path):
    train(Material(NOTES, names={"drug": ["vitamin b twelve"]}), tmp_path / "model", Recipe((encoder(),)), quick())
    assert spans_in(tmp_path / "model", ["She takes vitamin b twelve daily."]) == [("vitamin b twelve", "drug")]


@pytest.mark.parametrize("head", [Head.LINEAR, Head.BILSTM_CRF])
def test_an_interrupted_run_ends_with_the_weights_of_an_unbroken_one(encoder, tmp_path, head):
    def interrupt(share_done, loss):
        if share_done > 0.5:
            raise KeyboardInterrupt

    material, recipe, schedule, shares = Material(NOTES), Recipe((encoder(),), head=head), quick(3), []
    train(material, tmp_path / "unbroken", recipe, schedule)
    with pytest.raises(KeyboardInterrupt):
        train(material, tmp_path / "broken", recipe, schedule, watcher=Watcher(interrupt))
    with pytest.raises(ConfigError, match="other notes or settings"):
        train(material, tmp_path / "broken", recipe, replace(schedule, seed=1))
    train(material, tmp_path / "broken", recipe, schedule, watcher=Watcher(lambda done, loss: shares.append(done)))

    assert min(shares) > 1 / 3
    assert NerModel.open(tmp_path / "broken").fingerprint == NerModel.open(tmp_path / "unbroken").fingerprint


def test_the_epoch_that_scores_best_is_the_one_left_even_across_an_interruption(encoder, tmp_path, monkeypatch):
    scores, kept, fingerprints = iter([0.2, 0.9, 0.5, 0.7]), [], []
    monkeypatch.setattr("notesieve.training.train.strict_f1", lambda *_: next(scores))

    def record(epoch, score, is_kept):
        kept.append(is_kept)
        fingerprints.append(NerModel.open(tmp_path / "model").fingerprint)
        if epoch == 3:
            raise KeyboardInterrupt

    run = Material(NOTES, NOTES), tmp_path / "model", Recipe((encoder(),)), quick(4)
    with pytest.raises(KeyboardInterrupt):
        train(*run, watcher=Watcher(on_score=record))
    train(*run, watcher=Watcher(on_score=record))

    assert kept == [True, True, False, False]
    assert fingerprints[0] != fingerprints[1] == fingerprints[3]


def test_validation_scores_strict_f1(encoder, tmp_path):
    one_word_short, scores = note("He has heart ", "failure", ", sadly.", "problem"), []
    watcher = Watcher(on_score=lambda epoch, score, kept: scores.append(score))
    train(Material(NOTES, [*NOTES[:3], one_word_short]), tmp_path, Recipe((encoder(),)), quick(), watcher=watcher)
    assert scores[-1] == 0.75


def test_copies_of_a_note_are_held_out_together():
    kept, held = hold_out(NOTES, 0.1, seed=0)
    assert (len(kept), len(held)) == (16, 8)
    assert not {each.text for each in kept} & {each.text for each in held}


def test_a_run_that_diverges_says_so(encoder, tmp_path):
    with pytest.raises(ConfigError, match="lower --learning-rate"):
        train(Material(NOTES), tmp_path / "model", Recipe((encoder(),)), quick(learning_rate=1e12))


def test_the_lexicon_counts_common_strings_and_holds_no_rare_one(tmp_path):
    lexicon = build_lexicon([*NOTES, *2 * [note("Rarename Rarename has ", "gout", ".", "problem")]])
    keys = string_keys(["Heart  Failure", "met", "Rarename", "gout"])
    assert lexicon.count(keys).tolist() == [8, 16, 0, 0]
    assert lexicon.count(keys ^ role_salts("is", ["verb"])).tolist() == [0, 8, 0, 0]
    assert lexicon.count(keys ^ role_salts("is", ["problem"])).tolist() == [8, 0, 0, 0]
    lexicon.write(tmp_path / "lexicon")
    assert b"failure" not in (tmp_path / "lexicon").read_bytes()


def test_a_ligature_reads_as_its_letters(encoder, tmp_path):
    train(Material(NOTES), tmp_path / "model", Recipe((encoder(),)), quick(1))
    tokenizer = NerModel.open(tmp_path / "model").tokenizer
    joined, apart = (tokenize(tokenizer, [f"a small {word} here"]) for word in ("eﬀusion", "effusion"))
    assert joined.ids.tolist() == apart.ids.tolist()
    assert joined.word_end[-2] == len("a small eﬀusion")
