"""Models as many clinical ones lie on the hub: pickled, with a bare SentencePiece model, or with old names."""

import io
import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file
from typer.testing import CliRunner

from notesieve.cli import app
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends.bert import read_bert
from notesieve.fitting.ner_source import Ner
from notesieve.shared.errors import BundleError
from notesieve.training.adapt import adapt
from notesieve.training.pretrained import Pretrained
from notesieve.training.recipe import Recipe
from notesieve.training.train import Material, train
from tests.support.models import tiny_tagger, write_notes
from tests.support.training import NOTES, TAUGHT, TEXTS, predicted, quick, spans_in

TAGS = ["O", "B-problem", "I-problem"]


def take_weights(folder):
    weights = {name: value.clone() for name, value in load_file(folder / "model.safetensors").items()}
    (folder / "model.safetensors").unlink()
    return weights


def renamed(weights):
    return {
        name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta"): value
        for name, value in weights.items()
    }


def with_old_names(folder):
    save_file(renamed(take_weights(folder)), folder / "model.safetensors", {"format": "pt"})


def pickled(folder):
    """As converted from TensorFlow long ago: transposed views, a tied matrix, and no `model_type`."""
    weights = {name: value.t().contiguous().t() for name, value in renamed(take_weights(folder)).items()}
    weights["cls.predictions.decoder.weight"] = weights["bert.embeddings.word_embeddings.weight"]
    torch.save(weights, folder / "pytorch_model.bin")
    config = json.loads((folder / "config.json").read_text())
    del config["model_type"]
    (folder / "config.json").write_text(json.dumps(config))


def sharded(folder):
    weights = list(take_weights(folder).items())
    for number in (1, 2):
        torch.save(dict(weights[number - 1 :: 2]), folder / f"pytorch_model-0000{number}-of-00002.bin")


@pytest.fixture
def bert(tokenizers, tmp_path):
    return tiny_tagger(tmp_path / "bert", tokenizers["wordpiece"], transformers.BertConfig, TAGS)


@pytest.fixture
def xlm_roberta(invented_rows, tmp_path):
    model, folder = io.BytesIO(), tmp_path / "xlm-roberta"
    lines = [line for row in invented_rows[:40] for line in row["text"].splitlines()] + TEXTS
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=model, vocab_size=500, num_threads=1, minloglevel=2
    )
    folder.mkdir()
    (folder / "sentencepiece.bpe.model").write_bytes(model.getvalue())
    tokenizer = transformers.XLMRobertaTokenizer.from_pretrained(folder)
    tiny_tagger(folder, tokenizer, transformers.XLMRobertaConfig, TAGS, initializer_range=0.02)
    for path in folder.glob("tokenizer*.json"):
        path.unlink()
    return folder


@pytest.mark.parametrize("age", [with_old_names, pickled, sharded])
def test_an_older_model_gives_the_same_output_and_suits_the_fast_back_ends(bert, age):
    before = predicted(bert, TEXTS).probabilities
    age(bert)
    stored = sorted(bert.iterdir())
    ner = Ner.open(str(bert), with_lexicon=False)
    assert np.allclose(predicted(ner.model.folder, TEXTS).probabilities, before, atol=1e-6)
    assert len(read_bert(ner.model).layers) == 2
    assert {Path(name).suffix for name in ner.files()} == {".json", ".safetensors"}
    assert sorted(bert.iterdir()) == stored


def test_a_pickled_encoder_with_a_sentencepiece_model_is_adapted_and_trained(xlm_roberta, tmp_path):
    sharded(xlm_roberta)
    adapt(TEXTS, str(xlm_roberta), tmp_path / "adapted", quick(epochs=1))
    train(Material(NOTES), tmp_path / "model", Recipe(encoders=(str(xlm_roberta),)), quick())
    assert (tmp_path / "adapted" / "model.safetensors").exists()
    assert spans_in(tmp_path / "model", TEXTS) == TAUGHT


def test_a_bundle_needs_no_sentencepiece_to_be_served(xlm_roberta):
    assert "ner/tokenizer.json" in Ner.open(str(xlm_roberta), with_lexicon=False).files()


def test_fit_takes_a_pickled_model_and_then_the_model_of_the_bundle_that_it_is_given(bert, invented_rows, tmp_path):
    texts = [row["text"][:200] for row in invented_rows[:6]]
    found = zip(*(column.tolist() for column in predicted(bert, texts).places()), strict=True)
    rows = [{"text": text, "entities": []} for text in texts]
    for note, start, end in list(found)[::2]:
        rows[note]["entities"].append({"start": start, "end": end, "label": "problem"})
    corpus = write_notes(tmp_path / "notes.jsonl", rows)
    pickled(bert)
    for flag, model, out in (("--ner", bert, "first"), ("--bundle", tmp_path / "first", "second")):
        arguments = ["fit", corpus, flag, model, "--out", tmp_path / out, "--paper", "--backend", "torch"]
        assert CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).exit_code == 0
    first, second = (Bundle.open(tmp_path / name) for name in ("first", "second"))
    assert first.labels == ("problem",)
    assert second.model.fingerprint == first.model.fingerprint


@pytest.mark.parametrize("only_pickled", [True, False])
def test_the_hubs_pickle_is_fetched_only_for_want_of_safetensors(bert, tmp_path, monkeypatch, only_pickled):
    snapshot = tmp_path / "commit"
    snapshot.mkdir()
    if only_pickled:
        pickled(bert)
    else:
        (bert / "pytorch_model.bin").touch()

    def download(name, allow_patterns, **_):
        for path in (path for pattern in allow_patterns for path in bert.glob(pattern)):
            shutil.copy(path, snapshot)
        return snapshot

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    ner = Ner.open("clinic/bert", with_lexicon=False)
    assert (snapshot / "pytorch_model.bin").exists() == only_pickled
    assert ("ner/model.safetensors" in ner.files()) == only_pickled
    assert ner.source.hub_name == (None if only_pickled else "clinic/bert")


class Intruder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("content", ["code", "no tensors"])
def test_a_pickle_of_anything_but_weights_is_refused_and_not_run(bert, tmp_path, content):
    take_weights(bert)
    torch.save({"weight": Intruder(tmp_path / "ran") if content == "code" else 3}, bert / "pytorch_model.bin")
    with pytest.raises(BundleError, match=r"pytorch_model\.bin is damaged, or holds more than weights"):
        Pretrained.open(str(bert))
    assert not (tmp_path / "ran").exists()


def test_a_bare_pickle_that_torch_refuses_is_not_run_either(bert, tmp_path):
    take_weights(bert)
    (bert / "pytorch_model.bin").write_bytes(pickle.dumps(Intruder(tmp_path / "ran"), 2))
    with pytest.raises(BundleError, match=r"before PyTorch 1\.6"):
        Pretrained.open(str(bert))
    assert not (tmp_path / "ran").exists()
