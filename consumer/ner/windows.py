"""Lays segments out as the model's inputs.

Most segments are one window. A longer one becomes overlapping windows, and each of its tokens takes its logits from
the window in which it has most context. Decoding then sees the segment whole, so no edge can split an entity.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Ints, bounds_of, ranges, row_of
from notesieve.consumer.ner.tokens import SHAPE_COUNT, Tokens


@dataclass(frozen=True)
class Framing:
    """How a model wants its input."""

    prefix: tuple[int, ...]  # special tokens, such as [CLS]
    suffix: tuple[int, ...]
    width: int  # the most tokens of text in one window
    word_shapes: bool  # whether token types carry the tokens' shapes
    word_starts: bool = False  # whether a word's first piece adds SHAPE_COUNT to its type

    @property
    def longest(self) -> int:
        """No window has more positions than this."""
        return len(self.prefix) + self.width + len(self.suffix)


@dataclass(frozen=True)
class Windows:
    """W windows end to end, special tokens included: `ids` and `types` are (positions,), `bounds` is (W + 1,)."""

    ids: Ints
    types: Ints
    bounds: Ints

    @property
    def lengths(self) -> Ints:
        return np.diff(self.bounds)

    def run(self, first: int, stop: int) -> "Windows":
        """Gives consecutive windows, without copying them."""
        bounds = self.bounds[first : stop + 1]
        inside = slice(bounds[0], bounds[-1])
        return Windows(self.ids[inside], self.types[inside], bounds - bounds[0])

    def take(self, rows: Ints) -> tuple["Windows", Ints]:
        """Some of the windows, and the positions that they have here."""
        positions, bounds = ranges(self.bounds[rows], self.bounds[rows + 1])
        return Windows(self.ids[positions], self.types[positions], bounds), positions

    def padded(self, values: Ints, fill: int) -> Ints:
        """A value for each position, as a (W, longest) matrix."""
        lengths = self.lengths
        matrix = np.full((len(lengths), lengths.max()), fill, dtype=np.int64)
        matrix[np.arange(lengths.max()) < lengths[:, None]] = values
        return matrix


def frame(tokens: Tokens, framing: Framing) -> tuple[Windows, Ints]:
    """The windows, and for each token the position whose logits it takes."""
    width, margin = framing.width, framing.width // 6
    stride = width - 2 * margin
    lengths = np.diff(tokens.bounds)
    counts = np.where(lengths > width, 1 - (width - lengths) // stride, np.minimum(lengths, 1))
    first_window = bounds_of(counts)
    segment = row_of(first_window)
    starts = tokens.bounds[segment] + stride * (np.arange(len(segment)) - first_window[segment])
    stops = np.minimum(starts + width, tokens.bounds[segment + 1])

    bounds = bounds_of(stops - starts + len(framing.prefix) + len(framing.suffix))
    text_at = bounds[:-1] + len(framing.prefix)
    source, _ = ranges(starts, stops)
    target, _ = ranges(text_at, text_at + stops - starts)
    ids, types = np.zeros((2, bounds[-1]), dtype=np.int64)
    ids[target] = tokens.ids[source]
    for offset, special in enumerate(framing.prefix):
        ids[bounds[:-1] + offset] = special
    for offset, special in enumerate(framing.suffix, start=-len(framing.suffix)):
        ids[bounds[1:] + offset] = special
    if framing.word_shapes:
        types[target] = tokens.shapes[source]
    if framing.word_starts:
        types[target] += SHAPE_COUNT * tokens.opens_word[source]

    token, owner = np.arange(len(tokens.ids)), row_of(tokens.bounds)
    window = first_window[owner] + np.clip((token - tokens.bounds[owner] - margin) // stride, 0, counts[owner] - 1)
    return Windows(ids, types, bounds), text_at[window] + token - starts[window]


def batches(lengths: Ints, token_budget: int) -> Iterator[Ints]:
    """Rows of similar length, longest first, as many at a time as fit the budget with padding counted."""
    order = np.argsort(-lengths, kind="stable")
    done = 0
    while done < len(order):
        size = max(token_budget // int(lengths[order[done]]), 1)
        yield order[done : done + size]
        done += size


def packed_batches(windows: Windows, token_budget: int, window_budget: int) -> Iterator[Windows]:
    """Gives the windows in their own order, as many at a time as fit both budgets, and never fewer than one."""
    first, count = 0, len(windows.bounds) - 1
    while first < count:
        fitting = int(np.searchsorted(windows.bounds, windows.bounds[first] + token_budget, side="right")) - 1
        stop = max(min(fitting, first + window_budget), first + 1)
        yield windows.run(first, stop)
        first = stop
