"""Turns predictions into rows to learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools, Floats, Ints
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.features import Featurizer, matrix
from notesieve.corpora.notes import AnnotatedNote
from notesieve.measures.matching import CorpusSpans, Fit, Overlaps


@dataclass(frozen=True)
class Samples:
    """Every array has one row for each prediction."""

    features: Floats  # (predictions, features)
    label: Ints
    note: Ints  # predictions of one note are not independent, so they are held out and counted together
    right: Bools
    weight: Floats  # how many predictions each stands for: 1, unless they are a sample

    def __len__(self) -> int:
        return len(self.label)

    def __getitem__(self, rows: Bools | Ints) -> "Samples":
        return Samples(*(column[rows] for column in vars(self).values()))


def feature_table(predictions: Iterable[Prediction], featurizer: Featurizer) -> tuple[tuple[str, ...], Floats]:
    """Returns the features' names, and their values for every span."""
    names: tuple[str, ...] = ()
    parts = []
    for prediction in predictions:
        columns = featurizer.columns(prediction)
        names = tuple(columns)
        parts.append(matrix(columns, names))
    return names, np.concatenate(parts)


def judged_samples(
    predictions: Sequence[Prediction], features: Floats, notes: Sequence[AnnotatedNote], labels: Sequence[str]
) -> Samples:
    note, label, right = judged(predictions, notes, labels)
    return Samples(features, label, note, right, np.ones(len(right)))


def judged(
    predictions: Iterable[Prediction], notes: Sequence[AnnotatedNote], labels: Sequence[str]
) -> tuple[Ints, Ints, Bools]:
    """Returns each span's note and label, and whether it is right."""
    found: list[tuple[int, int, int, int]] = []
    first_note = 0
    for prediction in predictions:
        text_of, starts, ends = prediction.places()
        found += np.stack([text_of + first_note, starts, ends, prediction.spans.label], axis=1).tolist()
        first_note += len(prediction.chunk.texts)
    note, start, end, label = np.array(found, dtype=np.int64).reshape(-1, 4).T
    predicted = CorpusSpans.at(notes, note, start, end, np.array(labels)[label])
    gold = Overlaps.between(predicted, CorpusSpans.of(notes, [each.mentions for each in notes]))
    return note, label, gold.best_fits() == Fit.RIGHT
