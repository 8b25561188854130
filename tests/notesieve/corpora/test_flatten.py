from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.corpora import Irregularity, ReadingReport
from notesieve.corpora.drafts import CorpusDraft, DraftSpan
from notesieve.corpora.flatten import flatten

TEXT = "left and right chest pain"


def span(label, *pieces, quote=None):
    return DraftSpan(pieces, label, "file:1", quote)


def flattened(*spans, text=TEXT, types=None):
    report = ReadingReport()
    note = flatten(CorpusDraft("n", "s", text, spans), types, report)
    return [(text[each.start : each.end], each.label) for each in note.mentions], dict(report.counts)


def test_the_longer_of_two_overlapping_spans_is_kept():
    result = flattened(span("site", (15, 20)), span("sign", (15, 25)))
    assert result == ([("chest pain", "sign")], {Irregularity.OVERLAPPING: 1})


def test_a_span_never_yields_to_a_type_that_was_not_selected():
    result = flattened(span("site", (15, 20)), span("sign", (15, 25)), types={"site": "anatomy"})
    assert result == ([("chest", "anatomy")], {})


def test_two_types_given_one_name_make_one_mention():
    result = flattened(span("a", (21, 25)), span("b", (21, 25)), types={"a": "c", "b": "c"})
    assert result == ([("pain", "c")], {Irregularity.DUPLICATE: 1})


def test_a_discontinuous_span_covers_its_gap_unless_a_whole_span_is_in_the_way():
    split = span("site", (0, 4), (15, 20), quote="left chest")
    assert flattened(split) == ([("left and right chest", "site")], {Irregularity.DISCONTINUOUS: 1})
    assert flattened(split, span("site", (9, 20)))[0] == [("right chest", "site")]


def test_pieces_with_only_space_between_are_one_whole_span():
    assert flattened(span("sign", (15, 20), (21, 25))) == ([("chest pain", "sign")], {})


@pytest.mark.parametrize("piece", [(21, 26), (-1, 4), (4, 4), (8, 5), (4, 5)])
def test_a_span_that_is_empty_or_outside_the_text_is_counted(piece):
    assert flattened(span("x", piece)) == ([], {Irregularity.MISALIGNED: 1})


def test_a_span_that_is_not_its_quote_is_counted():
    assert flattened(span("x", (0, 4), quote="pain")) == ([], {Irregularity.MISALIGNED: 1})


def test_padded_and_part_word_spans_are_kept_and_counted():
    mentions, counts = flattened(span("x", (4, 9)), span("x", (15, 18)))
    assert mentions == [("and", "x"), ("che", "x")]
    assert counts == {Irregularity.PADDED: 1, Irregularity.INSIDE_WORD: 1}


@pytest.mark.parametrize(
    ("text", "start"),
    [("a\r\nb\r\npain\r\nc", 4), ("a\nb\npain\nc", 6), ("😀😀 pain", 5), ("éé pain", 5), ("a pain", 3)],
    ids=["saved-as-crlf", "saved-as-lf", "utf-16-units", "bytes", "byte-order-mark"],
)
def test_offsets_in_other_units_are_moved_onto_their_quote(text, start):
    result = flattened(span("x", (start, start + 4), quote="pain"), text=text)
    assert result == ([("pain", "x")], {Irregularity.RECOUNTED: 1})


def test_each_span_keeps_the_counting_that_fits_it():
    spans = span("x", (3, 7), quote="pain"), span("x", (10, 15), quote="cough"), span("x", (16, 20), quote="rash")
    mentions, counts = flattened(*spans, text="😀😀 pain cough rash")
    assert mentions == [("pain", "x"), ("cough", "x"), ("rash", "x")]
    assert counts == {Irregularity.RECOUNTED: 2}


@settings(deadline=None)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.tuples(st.integers(-1, 27), st.integers(-1, 27))), max_size=12))
def test_any_spans_come_out_flat_and_each_is_accounted_for(spans):
    report = ReadingReport()
    mentions = flatten(
        CorpusDraft("n", "s", TEXT, [span(*each) for each in spans]), {"a": "a", "b": "a"}, report
    ).mentions
    left_out = (Irregularity.OVERLAPPING, Irregularity.DUPLICATE, Irregularity.MISALIGNED)
    assert all(first.end <= second.start for first, second in pairwise(mentions))
    assert len(mentions) + report.unselected + sum(report.counts[kind] for kind in left_out) == len(spans)
