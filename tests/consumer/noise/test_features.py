import math
from statistics import fmean, pstdev

import numpy as np
import pytest

from notesieve.consumer.ner.spans import decode
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.noise.density import DensitySettings, density_maps
from notesieve.consumer.noise.surroundings import REACH, Surroundings
from notesieve.consumer.stopwatch import Stopwatch

PLAIN = [(0, 0, 1)]


@pytest.mark.parametrize(
    ("b_i_o", "first_bin_i", "last_bin_o"),
    [
        ([*4 * PLAIN, (1, 0, 0), (0.001, 0.048, 0.951), (0, 0.003, 0.997), (0, 0.002, 0.998)], 0.0037, 0.1845),
        ([*7 * PLAIN, (0.999, 0, 0.001)], 0, 0.0942),
    ],
    ids=["the receptor", "the emergency room"],
)
def test_the_density_map_reproduces_the_papers_example(b_i_o, first_bin_i, last_bin_o):
    probabilities, word = np.roll(np.float32(b_i_o), 1, axis=1), np.arange(8)
    tokens = Tokens(word, word, np.array([0, 8]), word >= 0, word >= 0, word < 0, word, word + 1)
    spans = decode(probabilities, tokens)
    maps = density_maps(Surroundings.of(probabilities, tokens, spans), spans.first, DensitySettings())
    assert maps["PDM_I-tag_WProb_bkt_0.0-0.1"] == pytest.approx([first_bin_i], abs=5e-5)
    assert maps["PDM_O-tag_WProb_bkt_0.9-1.0"] == pytest.approx([last_bin_o], abs=5e-5)


def by_a_plain_loop(prediction, span):
    tokens, spans = prediction.chunk.tokens, prediction.spans
    first, stop, b = spans.first[span], spans.stop[span], 2 * spans.label[span] + 1
    low, high = tokens.bounds[spans.segment[span] :][:2]
    segment = range(max(low, first - REACH), min(high, stop + REACH))
    classes = {}
    for t in segment:
        row = prediction.probabilities[t].tolist()
        classes[t] = {"B": row[b], "I": row[b + 1], "O": min(sum(row[:b] + row[b + 2 :]), 1)}

    expected = {
        f"PDM_{k}-tag_{measure}_bkt_{i / 10}-{(i + 1) / 10}": 0.0
        for k in "BIO"
        for measure in ("WProb", "WCount")
        for i in range(10)
    }
    for t in set(segment) - {first}:
        for k, p in classes[t].items():
            i = min(int(10 * p), 9)
            bucket = f"bkt_{i / 10}-{(i + 1) / 10}"
            expected[f"PDM_{k}-tag_WProb_{bucket}"] += math.exp(-((t - first) ** 2) / 2) * p / len(segment)
            expected[f"PDM_{k}-tag_WCount_{bucket}"] += math.exp(-((t - first) ** 2) / (2 * 8**2))

    word = np.cumsum(tokens.opens_word)
    scopes = {
        "Token": [first],
        "Word": [t for t in segment if word[t] == word[first]],
        "Phrase": range(first, stop),
        "Previous": [t for t in segment if word[t] == word[first] - 1],
        "Next": [t for t in segment if word[t] == word[stop - 1] + 1],
        "Context": [t for t in segment if not first <= t < stop],
    }
    for scope, members in scopes.items():
        measured = operators([classes[t] for t in members] or [{"B": 1, "I": 1, "O": 1}])
        expected |= {f"{scope}_{name}": value if members else 0 for name, value in measured.items()}
    return expected


def operators(rows):
    values = {"entropy": fmean(-sum(p * math.log(p) for p in row.values() if p) for row in rows)}
    for k in "BIO":
        column, count = [row[k] for row in rows], sum(max(row, key=row.get) == k for row in rows)
        values |= {f"{k}-tag_count": count, f"{k}-tag_share": count / len(rows)}
        values |= {f"{k}-tag_mean_prob": fmean(column), f"{k}-tag_max_prob": max(column)}
        values[f"{k}-tag_cv_prob"] = pstdev(column) / fmean(column)
    ranked = [None, *sorted((values[f"{k}-tag_mean_prob"] for k in "BIO"), reverse=True)]
    for high, low in ((1, 2), (1, 3), (2, 3)):
        values[f"prob_class_diff_{high}_minus_{low}"] = ranked[high] - ranked[low]
        values[f"prob_class_ratio_{low}_by_{high}"] = ranked[low] / ranked[high]
    return values


def test_the_batched_features_agree_with_a_plain_loop(pipeline, invented_rows, monkeypatch):
    monkeypatch.setattr("notesieve.consumer.noise.features._SPANS_AT_ONCE", 16)
    endless = "we spoke at length " * 50 + "about her asthma " + "and the garden " * 60
    texts = ["Asthma", endless, invented_rows[0]["text"], "", invented_rows[-1]["text"]]
    (prediction,) = pipeline.recognizer.predict(texts, Stopwatch())
    columns = pipeline.bundle.featurizer.columns(prediction)

    assert len(prediction.spans) > 32
    for span in range(len(prediction.spans)):
        expected = by_a_plain_loop(prediction, span)
        assert {name: columns[name][span] for name in expected} == pytest.approx(expected, rel=1e-5, abs=1e-12)
    assert set(expected) == {name for name in columns if not name.startswith(("Type", "Span", "Note", "Lexicon"))}


def test_agreement_counts_the_same_string_in_its_own_note_only(pipeline):
    (prediction,) = pipeline.recognizer.predict(["Has asthma and gout. Asthma is mild.", "Has asthma."], Stopwatch())
    assert prediction.strings == ["asthma", "gout", "Asthma", "asthma"]
    assert pipeline.bundle.featurizer.columns(prediction)["Note_same_type_count"].tolist() == [1, 0, 1, 0]
