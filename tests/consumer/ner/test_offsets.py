"""Offsets are exact, whatever the text and whatever the tokenizer."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.consumer.ner.model import open_tokenizer
from notesieve.consumer.ner.spans import decode
from notesieve.consumer.ner.tokens import tokenize
from notesieve.shared.events import Note


def found(pipeline, text):
    (result,) = pipeline.process([Note(note_id="n", text=text)]).results
    assert all(text[entity.start : entity.end] == entity.text for entity in result.entities)
    return [(entity.text, entity.start, entity.end) for entity in result.entities]


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("Seen today. " * 400 + "Has pneumonia.", ("pneumonia", 4804, 4813)),
        ("Started hydrochlorothiazide 12.5 mg.", ("hydrochlorothiazide", 8, 27)),
        ("Takes\r\n   warfarin\r\n", ("warfarin", 10, 18)),
        ("🙂 has asthma", ("asthma", 6, 12)),
        ("\n\nOK\r\nasthma", ("asthma", 6, 12)),
        ("[SEP] has asthma", ("asthma", 10, 16)),
    ],
    ids=["long", "pieces", "crlf", "emoji", "untrimmed", "special-token"],
)
def test_the_one_entity_is_found_at_its_place(pipeline, text, entity):
    assert found(pipeline, text) == [entity]


def test_a_name_slid_across_a_windows_edge_stays_whole(pipeline):
    name, filler = "chronic obstructive pulmonary disease", "and we spoke about her garden "
    for words in range(108, 150, 2):
        before = " ".join((filler * 30).split()[:words]) + " she has "
        assert found(pipeline, f"{before}{name} {filler * 12}") == [(name, len(before), len(before) + len(name))]


@pytest.mark.parametrize("text", ["", " \r\n ", "\x00\u200b", "\u0301"])
def test_a_note_with_nothing_to_read_has_no_entities(pipeline, text):
    assert found(pipeline, text) == []


@pytest.fixture(scope="module", params=["wordpiece", "bpe", "unigram"])
def tokenizer(request, tokenizers, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    tokenizers[request.param].save_pretrained(folder)
    return open_tokenizer(folder, {})


def each_word_as_a_span(tokenizer, segments):
    tokens = tokenize(tokenizer, segments)
    tokens = tokens.where(tokens.visible)
    spans = decode(np.tile(np.float32([0, 1, 0]), (len(tokens.ids), 1)), tokens)
    return [(segment, start, end) for segment, start, end in zip(spans.segment, spans.start, spans.end, strict=True)]


def test_spans_are_whole_words_with_any_tokenizer(tokenizer):
    segments = ["🙂 Takes\r\n   hydrochlorothiazide \t cafe\u0301", "Ménière  hyper\xadtension"]
    words = [segments[segment][start:end] for segment, start, end in each_word_as_a_span(tokenizer, segments)]
    assert words == ["🙂", "Takes", "hydrochlorothiazide", "cafe\u0301", "Ménière", "hyper\xadtension"]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.text(alphabet="ab1.,- \n\t\xa0\u200b\u0301\x00ﬁİ½肺🙂", max_size=20), max_size=3))
def test_spans_never_overlap_or_touch_white_space(tokenizer, segments):
    spans = each_word_as_a_span(tokenizer, segments)
    for segment, start, end in spans:
        word = segments[segment][start:end]
        assert word
        assert word == word.strip()
        assert len(word) == end - start
    assert all(a[0] < b[0] or a[2] <= b[1] for a, b in pairwise(spans))
