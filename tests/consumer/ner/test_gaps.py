"""A name may wrap, but never runs across a gap between columns."""

import numpy as np
import pytest

from notesieve import Note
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


@pytest.mark.parametrize("line_end", ["\\n", "\\r\\n", "\\.br\\"])
def test_a_line_end_written_as_an_escape_reads_like_a_real_one(pipeline, line_end):
    lines = ["Assessment:", "no fever", "Pneumonia", "Medications:", "tamoxifen", "metformin"]
    notes = [Note(note_id="n", text=end.join(lines)) for end in (line_end, "\n".rjust(len(line_end)))]
    escaped, real = (result.entities for result in pipeline.process(notes).results)
    assert [entity.text for entity in escaped] == ["fever", "Pneumonia", "tamoxifen", "metformin"]
    assert escaped == real
