"""Reasons say what is particular to one entity."""

from dataclasses import replace

import numpy as np
import pytest

from notesieve.consumer.ner.spans import decode
from notesieve.consumer.noise.particulars import particulars
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.training.lexicon import build_lexicon


def note(text, label=None):
    return AnnotatedNote("n", "test", text, (Mention(0, len(text), label),) if label else ())


NOTES = [note("pain", "test"), note("rest"), note("heart block", "problem"), note("fever", "problem")] * 4
LEXICON = build_lexicon(NOTES, {"medication": ["iron"], "problem": ["gout"]})


def reasons(pipeline, word, rival="O", chance=0.01):
    """For a word that the model takes for a problem."""
    labels = pipeline.bundle.labels
    (prediction,) = pipeline.recognizer.predict([word], Stopwatch())
    probabilities = np.zeros_like(prediction.probabilities)
    probabilities[:, 2 * labels.index("problem") + 1] = 1 - chance
    probabilities[:, 0 if rival == "O" else 2 * labels.index(rival) + 1] = chance
    spans = decode(probabilities, prediction.chunk.tokens)
    prediction = replace(prediction, probabilities=probabilities, spans=spans, strings=[word])
    columns = pipeline.bundle.featurizer.columns(prediction)
    return [each.sentence for each in particulars(prediction, columns, 0, labels, LEXICON)]


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("pain", ["It was test in 4 of the 4 times that the training notes hold it"]),
        ("rest", ["It was no entity in 4 of the 4 times that the training notes hold it"]),
        ("block", ["It was part of a longer name in 4 of the 4 times that the training notes hold it"]),
        ("iron", ["It is a known name of the type medication"]),
        ("table", ["It is no known name, and the training notes seldom or never hold it"]),
        ("fever", []),
        ("gout", []),
    ],
)
def test_a_string_is_held_against_what_training_knew_of_it(pipeline, word, expected):
    assert reasons(pipeline, word) == expected


def test_the_models_second_choice_is_named(pipeline):
    assert reasons(pipeline, "fever", "test", 0.3) == ["The model's second choice is test (30%)"]
    assert reasons(pipeline, "fever", "O", 0.4) == ["The model's second choice is no entity at all (40%)"]
