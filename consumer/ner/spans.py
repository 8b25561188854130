"""Decodes whole-word spans: the most probable tagging in which every I follows a B or an I of its own type."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints, ranges, row_of
from notesieve.consumer.ner.tokens import Tokens

TINY = np.float32(1e-30)  # keeps logarithms finite


@dataclass(frozen=True)
class Spans:
    """Every array is (spans,), in the order of the text."""

    segment: Ints
    label: Ints
    first: Ints  # tokens `first` to `stop - 1`
    stop: Ints
    start: Ints  # code points of the segment, end exclusive
    end: Ints

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, some: slice) -> "Spans":
        return Spans(*(column[some] for column in vars(self).values()))


def decode(probabilities: Floats, tokens: Tokens) -> Spans:
    """`probabilities` is (tokens, 1 + 2 types). A word is tagged by its first piece."""
    words = np.flatnonzero(tokens.opens_word)
    bounds = np.searchsorted(words, tokens.bounds)
    tags = best_tags(probabilities[words], bounds)

    opening = np.flatnonzero(tags % 2 == 1)
    not_inside = np.append(np.flatnonzero((tags == 0) | (tags % 2 == 1)), len(tags))
    closing = not_inside[np.searchsorted(not_inside, opening, side="right")]
    first, stop = words[opening], np.append(words, len(tokens.ids))[closing]
    return Spans(
        row_of(bounds)[opening], tags[opening] // 2, first, stop, tokens.word_start[first], tokens.word_end[stop - 1]
    )


def best_tags(probabilities: Floats, bounds: Ints) -> Ints:
    """Viterbi, run only for the segments whose word-by-word best tags break the rule: the rest are already optimal."""
    tags: Ints = probabilities.argmax(axis=1)
    before = np.roll(tags, 1)
    before[bounds[:-1][bounds[:-1] < len(tags)]] = 0
    broken = (tags > 0) & (tags % 2 == 0) & (before != tags) & (before != tags - 1)
    segments = np.unique(np.searchsorted(bounds, np.flatnonzero(broken), side="right") - 1)
    if len(segments):
        segments = segments[np.argsort(bounds[segments] - bounds[segments + 1], kind="stable")]
        words, word_bounds = ranges(bounds[segments], bounds[segments + 1])
        tags[words] = _viterbi(np.log(probabilities[words] + TINY).astype(np.float64), word_bounds)
    return tags


def _viterbi(scores: Floats, bounds: Ints) -> Ints:
    """All segments, which come longest first, advance a word at a time. `scores` is overwritten with path scores."""
    starts, lengths = bounds[:-1], np.diff(bounds)
    running = np.searchsorted(-lengths, -np.arange(lengths[0]), side="left")
    scores[starts, 2::2] = -np.inf
    for step in range(1, lengths[0]):
        here = starts[: running[step]] + step
        before = scores[here - 1]
        reach = np.repeat(before.max(axis=1, keepdims=True), before.shape[1], axis=1)
        reach[:, 2::2] = np.maximum(before[:, 1::2], before[:, 2::2])
        scores[here] += reach

    # O and B may follow anything, so the best tag before them is the best of all. Only an I narrows the choice.
    tags = scores.argmax(axis=1).tolist()
    for word in range(len(tags) - 1, 0, -1):
        if (inside := tags[word]) and inside % 2 == 0:
            tags[word - 1] = inside - (scores.item(word - 1, inside - 1) >= scores.item(word - 1, inside))
    return np.array(tags)
