import gzip
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from notesieve.shared.errors import ConfigError
from notesieve.training.adapt import adapt
from notesieve.training.loop import Watcher
from notesieve.training.recipe import Head, Recipe
from notesieve.training.train import Material, train
from notesieve.training.vectors import read_vectors
from tests.support.training import NOTES, TAUGHT, TEXTS, predicted, quick, spans_in

VECTORS = "heart 0.5 -1\nHeart 9 9\n. . . 3 3\ntakes 0.25 2e-1\nsjögren 1 0\n"


@pytest.mark.parametrize(
    ("head", "sources"),
    [
        (Head.BILSTM, ["wordpiece"]),
        (Head.LINEAR, ["wordpiece", "wider"]),
        (Head.BILSTM, ["wordpiece", "wider"]),
        (Head.BILSTM_CRF, ["wordpiece"]),
        (Head.BILSTM_CRF, ["bpe"]),
        (Head.BILSTM_CRF, []),
    ],
)
def test_each_architecture_learns_and_is_served_alike_in_any_batch(encoder, tmp_path, head, sources):
    (tmp_path / "glove.txt").write_text(VECTORS)
    encoders = tuple(encoder(hidden_size=48) if source == "wider" else encoder(source) for source in sources)
    recipe = Recipe(encoders, None if sources else tmp_path / "glove.txt", head)
    train(Material(NOTES), tmp_path / "model", recipe, quick(learning_rate=5e-4))

    assert spans_in(tmp_path / "model", TEXTS) == TAUGHT
    assert {path.suffix for path in (tmp_path / "model").iterdir()} == {".json", ".safetensors"}
    texts = [*TEXTS, "é 😀 [PAD] " + "x" * 300, "no full stop " * 80, "a"]
    alone, padded = (predicted(tmp_path / "model", texts, tokens).probabilities for tokens in (1, 4096))
    np.testing.assert_allclose(alone, padded, atol=1e-3)


def test_the_crf_baseline_leaves_its_encoder_frozen(encoder, tmp_path):
    source = encoder()
    train(Material(NOTES), tmp_path / "model", Recipe((source,), head=Head.BILSTM_CRF), quick(1))
    name = "encoder.layer.1.output.dense.weight"
    before = load_file(Path(source) / "model.safetensors")[f"bert.{name}"]
    after = load_file(tmp_path / "model" / "model.safetensors")[f"encoders.0.{name}"]
    assert np.array_equal(before.astype(np.float16), after)


def test_encoders_with_different_vocabularies_are_refused(encoder, tmp_path):
    with pytest.raises(ConfigError, match="different vocabularies"):
        train(Material(NOTES), tmp_path / "model", Recipe((encoder(), encoder("bpe"))), quick())


def test_an_adapted_encoder_restores_hidden_words_and_joins_the_general_one(encoder, tmp_path):
    general, scores = encoder("bpe"), []
    texts = [f"Visit {number}. " + 3 * "She takes aspirin daily and has no fever. " for number in range(150)]
    watcher = Watcher(on_score=lambda epoch, score, kept: scores.append(score))
    adapt(texts, general, tmp_path / "domain", quick(2, learning_rate=1e-3), watcher=watcher)
    assert scores[-1] > 0.7  # by chance, one in 2,000

    train(Material(NOTES), tmp_path / "model", Recipe((general, str(tmp_path / "domain"))), quick())
    assert spans_in(tmp_path / "model", TEXTS) == TAUGHT


@pytest.mark.parametrize(
    "saved",
    [
        VECTORS.encode(),
        ("5 2\n\n" + VECTORS.replace("\n", " \r\n")).encode("utf-8-sig"),
        VECTORS.replace(" 0", "\t0").encode("utf-16"),
        VECTORS.encode("cp1252"),
        gzip.compress(VECTORS.encode()),
    ],
    ids=["clean", "word2vec header, BOM and CRLF", "tabs in UTF-16", "Windows-1252", "gzip"],
)
def test_word_vectors_are_read_however_they_were_saved(tmp_path, saved):
    (tmp_path / "vectors").write_bytes(saved)
    tokenizer, vectors = read_vectors(tmp_path / "vectors")
    encoded = tokenizer.encode("HEART Sjögren hearts")
    assert encoded.tokens == ["heart", "sjögren", "heart", "##s"]
    assert vectors[encoded.ids].tolist() == [[0.5, -1], [1, 0], [0.5, -1], [0, 0]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a 1 2\nb 1\n", ":2: "),
        ("a 1 2\n3 1\n", ":2: "),
        ("a 1 2\nb 1 nan\n", ":2: "),
        ("a\n", ":1: "),
        ("", "no word"),
    ],
)
def test_broken_word_vectors_are_refused_with_their_line(tmp_path, content, message):
    (tmp_path / "vectors").write_text(content)
    with pytest.raises(ConfigError, match=message):
        read_vectors(tmp_path / "vectors")
