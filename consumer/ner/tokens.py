"""Tokenises many segments into flat arrays, with offsets that are exact under any fast tokenizer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from notesieve.consumer.arrays import Bools, Ints, bounds_of, row_of
from notesieve.consumer.ner.characters import COLUMN_GAP, Characters, with_line_ends
from notesieve.consumer.ner.pieces import pieces_of

# A token's shape tells an uncased encoder what its tokenizer drops: is the first character a capital, is the last,
# and does the token follow a space, nothing or a line end. A gap between columns counts as a line end.
SHAPE_COUNT = 2 * 2 * 3


@dataclass(frozen=True)
class Tokens:
    """The tokens of S segments, without special tokens. Arrays are (tokens,), but `bounds`, which is (S + 1,)."""

    ids: Ints
    shapes: Ints
    bounds: Ints
    visible: Bools  # false for the tokens that some tokenizers give to white space
    opens_word: Bools
    opens_cell: Bools  # a word that follows a gap between columns
    word_start: Ints  # of the word that the token is a piece of, in code points of its segment
    word_end: Ints

    def where(self, keep: Bools) -> "Tokens":
        bounds = bounds_of(keep.astype(np.int64))[self.bounds]
        return Tokens(
            self.ids[keep],
            self.shapes[keep],
            bounds,
            self.visible[keep],
            self.opens_word[keep],
            self.opens_cell[keep],
            self.word_start[keep],
            self.word_end[keep],
        )


def tokenize(tokenizer: Tokenizer, segments: Sequence[str]) -> Tokens:
    segments = list(map(with_line_ends, segments))
    ids, offsets, bounds = pieces_of(tokenizer, segments)

    # One text, with a space before each segment and a sentinel after all, so that no look-up leaves the array.
    text = " " + " ".join(segments) + " ."
    characters = Characters.of(text)
    origin = (bounds_of([len(segment) + 1 for segment in segments]) + 1)[row_of(bounds)]
    shown = np.flatnonzero(characters.visible)
    shown_before = bounds_of(characters.visible.astype(np.int64))
    first_rank, stop_rank = shown_before[offsets[:, 0] + origin], shown_before[offsets[:, 1] + origin]
    visible = stop_rank > first_rank
    first, last = shown[first_rank], shown[np.maximum(stop_rank - 1, first_rank)]

    word, word_bounds = characters.words()
    reached = np.maximum.accumulate(np.where(visible, word[last], -1))
    opens_word = visible & (word[first] > np.concatenate([[-1], reached[:-1]]))

    previous = np.maximum(shown[np.maximum(first_rank - 1, 0)] * (first_rank > 0), origin - 2).clip(min=0)
    lines = np.cumsum(characters.newline)
    opens_cell = opens_word & np.isin(first, [found.end() for found in COLUMN_GAP.finditer(text)])
    gap = np.where((lines[first] > lines[previous]) | opens_cell, 2, characters.visible[first - 1])
    capital = characters.capital
    shapes = 4 * gap + 2 * capital[first] + capital[last]
    return Tokens(
        ids,
        shapes,
        bounds,
        visible,
        opens_word,
        opens_cell,
        word_bounds[word[first]] - origin,
        word_bounds[word[last] + 1] - origin,
    )
