"""Works out features of the span as a whole.

Most wrong entities are nearly right: a word too long or short, or another type.
"""

from collections.abc import Sequence

import numpy as np

from notesieve.consumer.arrays import Floats, Ints, mean_of_rows, ranges, reduce_rows, row_of
from notesieve.consumer.ner.spans import TINY, Spans
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.noise.surroundings import Columns


def span_words(tokens: Tokens, spans: Spans) -> tuple[Ints, Ints, Ints]:
    """Returns the first token of every word of every span, the tag that it was given, and the spans' bounds."""
    words = np.flatnonzero(tokens.opens_word)
    index, bounds = ranges(np.searchsorted(words, spans.first), np.searchsorted(words, spans.stop))
    tags = 2 * spans.label[row_of(bounds)] + 2
    tags[bounds[:-1]] -= 1
    return words[index], tags, bounds


def ner_scores(probabilities: Floats, tokens: Tokens, spans: Spans) -> Floats:
    """Returns the softmax probability of each word's tag, averaged over the span."""
    words, tags, bounds = span_words(tokens, spans)
    return mean_of_rows(probabilities[words, tags].astype(np.float64), bounds)


def neighbour_words(tokens: Tokens, spans: Spans) -> tuple[Ints, Ints]:
    """Returns the first tokens of the words before and after each span.

    At a segment's edge, those of the span itself.
    """
    words = np.flatnonzero(tokens.opens_word)
    before = words[np.maximum(np.searchsorted(words, spans.first) - 1, 0)]
    after = np.where(spans.stop < tokens.bounds[spans.segment + 1], spans.stop, spans.first)
    return np.where(before >= tokens.bounds[spans.segment], before, spans.first), after


def span_features(probabilities: Floats, tokens: Tokens, spans: Spans, strings: Sequence[str]) -> Columns:
    words, tags, bounds = span_words(tokens, spans)
    each, b = np.arange(len(words)), 2 * spans.label + 1
    word_b = b[row_of(bounds)]
    by_tag = probabilities[words].astype(np.float64)
    chosen, as_b, as_i, outside = by_tag[each, tags], by_tag[each, word_b], by_tag[each, word_b + 1], by_tag[:, 0]
    other_types = (by_tag.sum(axis=1) - as_b - as_i - outside).clip(min=0)
    rivals = by_tag.copy()
    rivals[each, tags] = 0
    margin = np.log(chosen + TINY) - np.log(rivals.max(axis=1) + TINY)

    before, after = neighbour_words(tokens, spans)
    has_before, has_after = before != spans.first, after != spans.first
    before_joins = has_before * (probabilities[before, b] + probabilities[before, b + 1])
    after_joins = has_after * probabilities[after, b + 1]
    joint = reduce_rows(np.multiply, chosen, bounds) * (1 - after_joins)

    pieces, piece_bounds = ranges(spans.first, spans.stop)
    piece_b = b[row_of(piece_bounds)]
    piece_type = probabilities[pieces, piece_b] + probabilities[pieces, piece_b + 1]
    return {
        "Span_joint_prob": joint,
        "Span_mean_prob": mean_of_rows(chosen, bounds),
        "Span_weakest_word_prob": reduce_rows(np.minimum, chosen, bounds),
        "Span_weakest_piece_type_prob": reduce_rows(np.minimum, piece_type, piece_bounds),
        "Span_first_word_margin": margin[bounds[:-1]],
        "Span_last_word_margin": margin[bounds[1:] - 1],
        "Span_least_margin": reduce_rows(np.minimum, margin, bounds),
        "Span_no_entity_prob": reduce_rows(np.maximum, outside, bounds),
        "Span_other_type_prob": reduce_rows(np.maximum, other_types, bounds),
        "Span_starts_earlier_prob": before_joins * as_i[bounds[:-1]],
        "Span_starts_later_prob": reduce_rows(np.maximum, as_b * (tags != word_b), bounds),
        "Span_ends_later_prob": after_joins,
        "Span_word_before_type_prob": before_joins,
        "Span_word_before_entity_prob": has_before * probabilities[before, 1:].sum(axis=1),
        "Span_word_after_entity_prob": has_after * probabilities[after, 1:].sum(axis=1),
        "Span_words": np.diff(bounds).astype(np.float64),
        "Span_pieces_per_word": np.diff(piece_bounds) / np.diff(bounds),
        "Span_characters": (spans.end - spans.start).astype(np.float64),
        "Span_in_capitals": np.array([string.isupper() for string in strings], dtype=np.float64),
        "Span_ends_in_symbol": np.array([not string[-1].isalnum() for string in strings], dtype=np.float64),
        "Span_crosses_line": np.array(["\n" in string for string in strings], dtype=np.float64),
    }
