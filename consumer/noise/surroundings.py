"""Holds each span's segment, with its probabilities as three classes: the span's B, its I, and O for the rest."""

from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints, ranges, row_of
from notesieve.consumer.ner.spans import Spans
from notesieve.consumer.ner.tokens import Tokens

CLASSES = ("B", "I", "O")

# Nearly every segment is shorter. In one that runs on for pages, this keeps the work linear.
REACH = 144

Columns = dict[str, Floats]  # one value for each span, by the feature's name


@dataclass(frozen=True)
class Surroundings:
    """Holds one row of tokens for each span."""

    classes: Floats  # (3, tokens of all rows)
    bounds: Ints  # (spans + 1,)
    shift: Ints  # (spans,) added to a token's number in the batch, gives its place in the span's row

    @classmethod
    def of(cls, probabilities: Floats, tokens: Tokens, spans: Spans) -> "Surroundings":
        starts = np.maximum(tokens.bounds[spans.segment], spans.first - REACH)
        token, bounds = ranges(starts, np.minimum(tokens.bounds[spans.segment + 1], spans.stop + REACH))
        b_at = token * probabilities.shape[1] + 2 * spans.label[row_of(bounds)] + 1
        classes = np.empty((3, len(token)))
        classes[0], classes[1] = probabilities.ravel()[b_at], probabilities.ravel()[b_at + 1]
        # The sum of the rest, since one less the two would lose a small O to float32's rounding.
        covered = slice(token.min(initial=len(probabilities)), token.max(initial=0) + 1)
        total = probabilities[covered].sum(axis=1, dtype=np.float64)[token - covered.start]
        classes[2] = (total - classes[0] - classes[1]).clip(0, 1)
        return cls(classes, bounds, bounds[:-1] - starts)
