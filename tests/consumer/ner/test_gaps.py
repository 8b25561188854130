"""A name may wrap, but never runs across a gap between columns."""

import numpy as np
import pytest

from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.spans import decode
from notesieve.consumer.ner.tokens import tokenize


@pytest.fixture(scope="module")
def model():
    return Bundle.open().model


def spans_of_a_model_that_joins_everything(model, text):
    tokens = tokenize(model.tokenizer, [text])
    logits = np.zeros((len(tokens.ids), len(model.tags.columns)), dtype=np.float32)
    logits[0, 1], logits[1:, 2] = 20, 20
    spans = decode(model.tags.probabilities(logits, tokens), tokens)
    return [text[start:end] for start, end in zip(spans.start, spans.end, strict=True)]


@pytest.mark.parametrize("gap", ["\t", " \t ", "\t\t", "   ", " " * 30, "\xa0" * 4])
def test_a_gap_between_columns_ends_a_name(model, gap):
    assert spans_of_a_model_that_joins_everything(model, f"chest pain{gap}fever") == ["chest pain", "fever"]


@pytest.mark.parametrize("space", [" ", "  ", "\n", "\r\n", "     \n", "\n        ", "\n\t", "\\n"])
def test_a_wrapped_or_justified_name_stays_whole(model, space):
    assert spans_of_a_model_that_joins_everything(model, f"chest{space}pain") == [f"chest{space}pain"]


def test_a_line_end_written_as_an_escape_is_no_part_of_the_next_word(pipeline):
    from notesieve import Note

    (result,) = pipeline.process([Note(note_id="n", text="Assessment:\\r\\nNo fever\\nPneumonia")]).results
    assert [entity.text for entity in result.entities] == ["fever", "Pneumonia"]
