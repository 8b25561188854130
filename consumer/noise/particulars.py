"""Says what is particular about a weak entity: the model's second choice, and what training knew of its string."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.lexicon import History, Lexicon
from notesieve.consumer.noise.surroundings import Columns

_NOTABLE = 0.1  # the least probability of a second choice that is worth telling


class Particular(NamedTuple):
    subject: str  # one of those in doubts.py, on which the tree's path then has nothing to add
    sentence: str


def particulars(
    prediction: Prediction, columns: Columns, span: int, labels: Sequence[str], lexicon: Lexicon | None
) -> Iterator[Particular]:
    chance, subject, reading = max(_rivals(prediction, columns, span, labels))
    if chance >= _NOTABLE:
        yield Particular(subject, f"The model's second choice is {reading} ({min(chance, 0.99):.0%})")
    if lexicon:
        label = labels[prediction.spans.label[span]]
        if sentence := _from_history(lexicon.history(prediction.strings[span], labels), label):
            yield Particular("novelty", sentence)


def _rivals(
    prediction: Prediction, columns: Columns, span: int, labels: Sequence[str]
) -> Iterator[tuple[float, str, str]]:
    """Yields every other reading of the span's words, with its probability and its subject."""
    spans = prediction.spans
    tokens = slice(spans.first[span], spans.stop[span])
    by_word = prediction.probabilities[tokens][prediction.chunk.tokens.opens_word[tokens]]
    outside, by_type = by_word[:, 0], (by_word[:, 1::2] + by_word[:, 2::2]).mean(axis=0)
    by_type[spans.label[span]] = 0
    yield float(by_type.max()), "type", labels[int(np.argmax(by_type))]
    yield float(outside.min()), "confidence", "no entity at all"
    yield float(outside[0] - outside.min()), "start", "a name without its first word"
    yield float(outside[-1] - outside.min()), "end", "a name without its last word"
    yield float(columns["Span_word_before_type_prob"][span]), "start", "a name that takes in the word before"
    yield float(columns["Span_ends_later_prob"][span]), "end", "a name that goes on into the next word"
    yield float(columns["Span_starts_later_prob"][span]), "start", "that a name starts inside it"


def _from_history(history: History, label: str) -> str | None:
    """Returns None where the string's past speaks for the entity."""
    own = history.as_type.get(label, 0)
    other = max(history.as_type, key=history.as_type.__getitem__, default=label)
    in_longer_names = history.inside - sum(history.as_type.values())
    unlabelled = history.seen - history.inside
    of_all = f"of the {history.seen:,} times that the training notes hold it"
    if history.as_type.get(other, 0) > own:
        return f"It was {other} in {history.as_type[other]:,} {of_all}"
    if history.known_as and label not in history.known_as:
        return f"It is a known name of the type {history.known_as[0]}"
    if not history.seen:
        return None if history.known_as else "It is no known name, and the training notes seldom or never hold it"
    if unlabelled > max(own, in_longer_names):
        return f"It was no entity in {unlabelled:,} {of_all}"
    if in_longer_names > own:
        return f"It was part of a longer name in {in_longer_names:,} {of_all}"
    return None
