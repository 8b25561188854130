"""Brings any model's tag set (BIO, BIOES, BILOU, IO) to one form.

In that form column 0 is O, and type `e` has its B in column `2e + 1` and its I in column `2e + 2`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.tokens import Tokens
from notesieve.shared.errors import BundleError

_TAG = re.compile(r"(?:([BIESLU])[-_])?(.+)")


def bio_tags(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]


@dataclass(frozen=True)
class TagSet:
    labels: tuple[str, ...]
    columns: tuple[int, ...]  # where each of the model's tags goes

    @classmethod
    def of(cls, tags: Sequence[str]) -> "TagSet":
        if "O" not in tags:
            raise BundleError("the model has no O tag, so it is not an NER model; fine-tune it with `notesieve train`")
        parsed = {tag: found.groups() for tag in tags if tag != "O" and (found := _TAG.fullmatch(tag))}
        labels = sorted({label for _, label in parsed.values()})
        column = {
            tag: 2 * labels.index(label) + (1 if prefix in ("B", "S", "U") else 2)
            for tag, (prefix, label) in parsed.items()
        }
        return cls(tuple(labels), tuple(column.get(tag, 0) for tag in tags))

    def probabilities(self, logits: Floats, tokens: Tokens) -> Floats:
        """(tokens, the model's tags) to (tokens, 1 + 2 types), always in float32: values such as 3e-6 matter."""
        scores = logits.astype(np.float32)
        scores -= scores.max(axis=1, keepdims=True)
        np.exp(scores, out=scores)
        scores /= scores.sum(axis=1, keepdims=True)
        probabilities = self._in_our_form(scores, tokens)
        # No name runs across a gap between columns, so whatever goes on there starts anew.
        cells = np.flatnonzero(tokens.opens_cell)
        probabilities[cells, 1::2] += probabilities[cells, 2::2]
        probabilities[cells, 2::2] = 0
        return probabilities

    def _in_our_form(self, scores: Floats, tokens: Tokens) -> Floats:
        width = 2 * len(self.labels) + 1
        if self.columns == tuple(range(width)):
            return scores
        merged = np.zeros((len(scores), width), dtype=np.float32)
        for source, target in enumerate(self.columns):
            merged[:, target] += scores[:, source]
        without_b = [b for b in range(1, width, 2) if b not in self.columns]
        if without_b:
            _open_runs(merged, tokens, without_b)
        return merged


def _open_runs(probabilities: Floats, tokens: Tokens, b_columns: list[int]) -> None:
    """For types with no B tag, an I counts as B unless the word before is of the same type."""
    words = np.flatnonzero(tokens.opens_word)
    type_before = np.roll((probabilities[words].argmax(axis=1) + 1) // 2, 1)
    type_before[np.isin(words, tokens.bounds)] = 0
    for b in b_columns:
        opening = words[type_before != (b + 1) // 2]
        probabilities[opening, b] = probabilities[opening, b + 1]
        probabilities[opening, b + 1] = 0
