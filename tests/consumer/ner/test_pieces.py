import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from notesieve.consumer.bundle import DEFAULT_BUNDLE
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.pieces import pieces_of


@pytest.fixture(scope="module", params=[[], ["a b"]], ids=["plain", "a token with a space"])
def tokenizer(request):
    tokenizer = NerModel.open(DEFAULT_BUNDLE / "ner").tokenizer
    tokenizer.add_tokens(request.param)
    return tokenizer


@settings(derandomize=True, deadline=None, max_examples=500)
@given(
    st.lists(
        st.text(alphabet="aAb1.-=#_   \r\x0b\x7f\u0338\n\t\xa0\u200b\u0301\x00éﬁİΣ½肺한🙂", max_size=30), max_size=4
    )
)
@example(["a b [SEP] a b", "", " \u0301a ", "x" * 200 + " a"])
def test_tokens_are_those_that_the_tokenizer_gives_each_text_alone(tokenizer, texts):
    ids, offsets, bounds = pieces_of(tokenizer, texts)
    assert len(bounds) == len(texts) + 1
    for text, start, stop in zip(texts, bounds, bounds[1:], strict=False):
        expected = tokenizer.encode(text, add_special_tokens=False)
        assert ids[start:stop].tolist() == expected.ids
        assert list(map(tuple, offsets[start:stop].tolist())) == expected.offsets
