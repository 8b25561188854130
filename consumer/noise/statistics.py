"""Works out the paper's statistics: every operator over every scope. An empty scope gives zeros."""

import numpy as np

from notesieve.consumer.arrays import Floats, Ints, bounds_of, mean_of_rows, ranges, reduce_rows
from notesieve.consumer.ner.spans import TINY, Spans
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.noise.surroundings import CLASSES, Columns, Surroundings


def statistics(around: Surroundings, tokens: Tokens, spans: Spans) -> Columns:
    edges = np.append(np.flatnonzero(tokens.opens_word), len(tokens.ids))

    def word_from(token: Ints, words_on: int) -> Ints:
        """Returns the place where a nearby word opens, held inside the span's row."""
        at: Ints = edges[np.clip(np.searchsorted(edges, token) + words_on, 0, len(edges) - 1)] + around.shift
        return at.clip(around.bounds[:-1], around.bounds[1:])

    first, stop = spans.first + around.shift, spans.stop + around.shift
    scopes = {
        "Token": ranges(first, first + 1),
        "Word": ranges(first, word_from(spans.first, 1)),
        "Phrase": ranges(first, stop),
        "Previous": ranges(word_from(spans.first, -1), first),
        "Next": ranges(stop, word_from(spans.stop, 1)),
    }
    outside = np.ones(around.bounds[-1], dtype=bool)
    outside[scopes["Phrase"][0]] = False
    scopes["Context"] = np.flatnonzero(outside), bounds_of(np.diff(around.bounds) - (stop - first))
    return {
        f"{scope}_{name}": column
        for scope, (places, bounds) in scopes.items()
        for name, column in _operators(around.classes.take(places, axis=1), bounds).items()
    }


def _operators(classes: Floats, bounds: Ints) -> Columns:
    """`classes` is (3, tokens of all rows)."""
    b, i, o = classes
    is_b = (b >= i) & (b >= o)
    is_i = ~is_b & (i >= o)
    count = reduce_rows(np.add, np.stack([is_b, is_i, ~(is_b | is_i)]).astype(np.float32), bounds)
    mean = mean_of_rows(classes, bounds)
    variance = mean_of_rows((classes - np.repeat(mean, np.diff(bounds), axis=1)) ** 2, bounds)
    by_class = {
        "count": count,
        "share": count / np.maximum(np.diff(bounds), 1),
        "mean_prob": mean,
        "max_prob": reduce_rows(np.maximum, classes, bounds),
        "cv_prob": np.sqrt(variance) / (mean + TINY),
    }
    columns = {
        f"{name}-tag_{measure}": values[index]
        for measure, values in by_class.items()
        for index, name in enumerate(CLASSES)
    }
    columns["entropy"] = mean_of_rows(-(classes * np.log(classes + TINY)).sum(axis=0), bounds)
    ranked = np.sort(mean, axis=0)[::-1]
    for high, low in ((1, 2), (1, 3), (2, 3)):
        columns[f"prob_class_diff_{high}_minus_{low}"] = ranked[high - 1] - ranked[low - 1]
        columns[f"prob_class_ratio_{low}_by_{high}"] = ranked[low - 1] / (ranked[high - 1] + TINY)
    return columns
