"""`train --from`."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
import transformers
from safetensors.numpy import load_file

from notesieve.consumer.bundle import DEFAULT_BUNDLE
from notesieve.consumer.bundle.manifest import DEFINITIONS_FILE, LEXICON_FILE, TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import recorded_in
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.noise.lexicon import Lexicon, role_salts, string_keys
from notesieve.shared.errors import BundleError, ConfigError
from notesieve.training.continuing import Origin
from notesieve.training.loop import Watcher
from notesieve.training.recipe import DEFAULT_OLD_SHARE, Head, Recipe
from notesieve.training.train import Material, train
from tests.support.commands import finished
from tests.support.models import tiny_tagger, write_notes
from tests.support.released import STORED
from tests.support.training import NOTES, TAUGHT, TEXTS, note, predicted, quick, spans_in

# Its drug is not labelled. The new type sorts before the old ones, so that all their tags move.
ONLY_AIDS = note("She takes hydrochlorothiazide daily. Uses a ", "walker", ".", "aid")
LONG_TAIL = " Nothing else was said." * 5  # a short note is not recorded


@pytest.fixture
def origin(encoder, tmp_path):
    def make(material=None, head=Head.LINEAR):
        rate = 5e-3 if head == Head.LINEAR else 5e-4
        train(material or Material(NOTES), tmp_path / "old", Recipe((encoder(),), head=head), quick(learning_rate=rate))
        return Origin.open(str(tmp_path / "old"))

    return make


@pytest.mark.parametrize(("head", "rate"), [(Head.LINEAR, 3e-3), (Head.BILSTM_CRF, 5e-4)])
def test_a_new_type_is_learnt_and_those_that_the_notes_leave_unlabelled_are_kept(origin, tmp_path, head, rate):
    unlabelled = [replace(each, mentions=()) for each in NOTES[:12]]
    material = Material(8 * [ONLY_AIDS] + unlabelled, origin=origin(head=head))
    train(material, tmp_path / "new", Recipe(), quick(learning_rate=rate))
    assert spans_in(tmp_path / "new", [ONLY_AIDS.text]) == [("hydrochlorothiazide", "drug"), ("walker", "aid")]
    assert spans_in(tmp_path / "new", TEXTS) == TAUGHT


def test_a_declared_type_with_no_mention_is_unlearnt(origin, tmp_path):
    material = Material(8 * [ONLY_AIDS], origin=origin(), declared_types={"aid", "drug"})
    train(material, tmp_path / "new", Recipe(), quick())
    assert spans_in(tmp_path / "new", [ONLY_AIDS.text]) == [("walker", "aid")]


def test_the_weights_go_back_by_the_old_share_even_across_an_interruption(origin, tmp_path):
    def interrupt(share_done, loss):
        if share_done > 0.5:
            raise KeyboardInterrupt

    material = Material(8 * [ONLY_AIDS], origin=origin())
    train(material, tmp_path / "tuned", Recipe(old_share=0), quick(3))
    with pytest.raises(KeyboardInterrupt):
        train(material, tmp_path / "blend", Recipe(old_share=0.25), quick(3), watcher=Watcher(interrupt))
    train(material, tmp_path / "blend", Recipe(old_share=0.25), quick(3))

    layer, vocabulary = "bert.encoder.layer.1.output.dense.weight", "bert.embeddings.word_embeddings.weight"
    old, tuned, blend = (load_file(tmp_path / each / "model.safetensors") for each in ("old", "tuned", "blend"))
    assert np.abs(tuned[layer] - old[layer]).max() > 0.005
    np.testing.assert_allclose(blend[layer], 0.25 * old[layer] + 0.75 * tuned[layer], atol=2e-4)
    np.testing.assert_array_equal(tuned[vocabulary], old[vocabulary])


def test_by_default_the_weights_go_back_unless_there_is_a_new_type(origin, tmp_path):
    def weights(notes, old_share):
        train(Material(notes, origin=old), tmp_path / "new", Recipe(old_share=old_share), quick(1))
        return (tmp_path / "new" / "model.safetensors").read_bytes()

    old = origin()
    assert weights(NOTES[:3], None) == weights(NOTES[:3], DEFAULT_OLD_SHARE) != weights(NOTES[:3], 0)
    assert weights([ONLY_AIDS], None) == weights([ONLY_AIDS], 0)


def test_the_lexicon_the_record_of_notes_and_the_definitions_are_kept_and_added_to(origin, tmp_path):
    earlier, later = (note(before, "heart failure", LONG_TAIL, "problem") for before in ("He had ", "She had "))
    old = origin(Material([*NOTES, earlier], names={"verb": ["saw", "heard"]}))
    shutil.copy(DEFAULT_BUNDLE / "ner" / DEFINITIONS_FILE, old.folder)

    train(Material(3 * [later], names={"verb": ["saw"]}, origin=old), tmp_path / "new", Recipe(), quick(1))

    lexicons = [Lexicon.read(tmp_path / each / LEXICON_FILE) for each in ("old", "new")]
    assert [each.history("heart failure", ["problem"]).as_type["problem"] for each in lexicons] == [9, 12]
    for unchanged in ("hydrochlorothiazide", "saw", "heard"):
        assert lexicons[0].history(unchanged, ["drug", "verb"]) == lexicons[1].history(unchanged, ["drug", "verb"])
    assert lexicons[1].count(string_keys(["saw"]) ^ role_salts("names", ["verb"])) == 1
    texts = [earlier.text, later.text, LONG_TAIL]
    assert recorded_in(tmp_path / "new" / TRAINING_NOTES_FILE, texts).tolist() == [True, True, False]
    assert (tmp_path / "new" / DEFINITIONS_FILE).read_bytes() == (old.folder / DEFINITIONS_FILE).read_bytes()


def test_another_maker_s_model_answers_as_it_did_with_its_tags_in_our_order(tokenizers, tmp_path):
    tags = ["I-problem", "B-drug", "O", "B-problem", "I-drug"]
    theirs = tiny_tagger(tmp_path / "theirs", tokenizers["bpe"], transformers.RobertaConfig, tags)
    material = Material(NOTES[:2], origin=Origin.open(str(theirs)))
    train(material, tmp_path / "new", Recipe(), quick(1, learning_rate=1e-9))
    before, after = (predicted(folder, TEXTS).probabilities for folder in (theirs, tmp_path / "new"))
    np.testing.assert_allclose(after, before, atol=5e-3)


def test_tags_other_than_bio_are_refused(tokenizers, tmp_path):
    theirs = tiny_tagger(tmp_path / "theirs", tokenizers["wordpiece"], transformers.BertConfig, ["O", "S-drug"])
    with pytest.raises(ConfigError, match="BIO tags, and this one has 'S-drug'"):
        train(Material(NOTES, origin=Origin.open(str(theirs))), tmp_path / "new", Recipe(), quick())


@pytest.mark.parametrize("out", ["bundle", "bundle/ner", "link"])
def test_the_origin_is_never_overwritten(tmp_path, out):
    shutil.copytree(STORED / "fitted", tmp_path / "bundle")
    (tmp_path / "link").symlink_to("bundle")
    with pytest.raises(ConfigError, match="would overwrite"):
        train(Material(NOTES, origin=Origin.open(str(tmp_path / "bundle"))), tmp_path / out, Recipe(), quick())


def test_a_name_that_is_no_folder_is_not_looked_up_on_the_hub():
    with pytest.raises(BundleError, match="is not a bundle"):
        Origin.open("someone/bundle")


def test_the_command_goes_on_from_a_released_bundle_and_says_what_becomes_of_each_type(tmp_path):
    entities = [{"start": 7, "end": 13, "label": "Aid"}]
    corpus = write_notes(tmp_path / "notes.jsonl", [{"text": "Uses a walker.", "entities": entities}])
    options = ["--from", STORED / "repaired", "--types", "Aid=aid,problem", "--epochs", 1]

    run = finished("train", corpus, *options, "--out", tmp_path / "new")

    assert run.returncode == 0, run.stderr
    assert "gains the types aid." in run.stderr
    assert "label no biomarker, medication, so" in run.stderr
    assert NerModel.open(tmp_path / "new").tags.labels == ("aid", "biomarker", "medication", "problem")


def test_flags_of_the_architecture_are_refused_with_from(tmp_path):
    run = finished("train", "notes.jsonl", "--from", "default", "--head", "bilstm", "--out", tmp_path)
    assert run.returncode == 2 and "--from keeps" in run.stderr
