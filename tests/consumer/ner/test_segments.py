import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.consumer.arrays import bounds_of
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.ner.windows import Framing, batches, frame


def segments(text):
    return [text[start:end] for start, end in split(text)]


@settings(derandomize=True, deadline=None)
@given(st.text(alphabet="aB. :,\n\r\t\u2028é🙂", max_size=600))
def test_segments_hold_every_visible_character_once(text):
    assert "".join("".join(segments(text)).split()) == "".join(text.split())
    assert all(segment and segment == segment.strip() for segment in segments(text))


@pytest.mark.parametrize("name", ["chest\npain", "Poorly. differentiated", "Grade:\n2"])
def test_wrapped_lines_and_stray_stops_are_not_cut(name):
    assert any(name in segment for segment in segments("word " * 60 + name + " word" * 60))


def test_an_insertion_leaves_later_segments_as_they_were(invented_rows):
    text = max((row["text"] for row in invented_rows), key=len).replace("\n", " ")
    before, after = segments(text), segments("Seen again today. Feels rather better. " + text)
    assert len(before) > 5
    assert after[-(len(before) - 2) :] == before[2:]


@pytest.mark.parametrize("lengths", [[0, 5, 24, 25, 0], [40, 41, 300]])
def test_every_token_takes_its_logits_from_well_inside_a_window(lengths):
    ids = np.arange(sum(lengths)) + 1000
    tokens = Tokens(ids, ids, bounds_of(lengths), ids > 0, ids > 0, ids < 0, ids, ids)
    windows, positions = frame(tokens, Framing(prefix=(1,), suffix=(2, 3), width=24, word_shapes=False))

    assert windows.ids[positions].tolist() == ids.tolist()
    assert windows.lengths.max() <= 24 + 3
    assert set(windows.ids[windows.bounds[:-1]]) == {1}
    assert set(windows.ids[windows.bounds[1:] - 1]) == {3}
    for start, stop in zip(tokens.bounds, tokens.bounds[1:], strict=False):
        inner = np.arange(start + 4, stop - 4)
        assert (windows.ids[positions[inner] - 4] == ids[inner - 4]).all()
        assert (windows.ids[positions[inner] + 4] == ids[inner + 4]).all()


def test_batches_keep_to_the_budget_with_padding_counted():
    lengths = np.random.default_rng(0).integers(1, 100, 500)
    made = list(batches(lengths, 400))
    assert sorted(np.concatenate(made)) == list(range(500))
    assert all(len(rows) * lengths[rows].max() <= 400 for rows in made)
    assert sum(len(rows) * lengths[rows].max() for rows in made) < 1.05 * lengths.sum()
