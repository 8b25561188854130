"""Sets predictions against gold mentions. A prediction is right only when its span and label both match."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from notesieve.consumer.arrays import Bools, Ints, bounds_of, ranges, row_of
from notesieve.consumer.results import Entity
from notesieve.corpora.notes import AnnotatedNote, Mention


class Fit(IntEnum):
    """How near a prediction comes to a mention. One that overlaps several takes the nearest."""

    RIGHT = 0
    WRONG_LABEL = 1
    WRONG_SPAN = 2
    WRONG_SPAN_AND_LABEL = 3
    SPURIOUS = 4


@dataclass(frozen=True)
class CorpusSpans:
    """A corpus's spans, note after note."""

    note: Ints
    start: Ints  # as if the notes were one text, so that spans of different notes never meet
    end: Ints
    label: NDArray[np.str_]

    @classmethod
    def of(cls, by_note: Sequence[Sequence[Entity | Mention]], notes: Sequence[AnnotatedNote]) -> "CorpusSpans":
        note = row_of(bounds_of([len(spans) for spans in by_note]))
        origin = bounds_of([len(each.text) for each in notes])[note]
        flat = [span for spans in by_note for span in spans]
        start = origin + np.array([span.start for span in flat], dtype=np.int64)
        end = origin + np.array([span.end for span in flat], dtype=np.int64)
        return cls(note, start, end, np.array([span.label for span in flat], dtype=np.str_))

    def __len__(self) -> int:
        return len(self.note)


@dataclass(frozen=True)
class Overlaps:
    """Every pair of a prediction and a target span that share a character."""

    targets: CorpusSpans
    prediction: Ints
    target: Ints
    fit: Ints

    @classmethod
    def between(cls, predictions: CorpusSpans, targets: CorpusSpans) -> "Overlaps":
        """Predictions are in order and apart. Targets need be neither."""
        first = np.searchsorted(predictions.end, targets.start, side="right")
        prediction, bounds = ranges(first, np.searchsorted(predictions.start, targets.end, side="left"))
        target = row_of(bounds)
        moved = (predictions.start[prediction] != targets.start[target]) | (
            predictions.end[prediction] != targets.end[target]
        )
        relabelled = predictions.label[prediction] != targets.label[target]
        return cls(targets, prediction, target, moved * Fit.WRONG_SPAN + relabelled * Fit.WRONG_LABEL)

    def reached(self, kept: Bools, fits: Sequence[Fit] = tuple(Fit)) -> Bools:
        """For each target, whether one of the kept predictions overlaps it in one of these ways."""
        reached = np.zeros(len(self.targets), dtype=np.bool_)
        reached[self.target[kept[self.prediction] & np.isin(self.fit, fits)]] = True
        return reached


@dataclass(frozen=True)
class Matching:
    predictions: CorpusSpans
    gold: Overlaps
    lookalikes: Overlaps
    fit: Ints  # of each prediction

    @classmethod
    def of(cls, notes: Sequence[AnnotatedNote], predictions: Sequence[Sequence[Entity]]) -> "Matching":
        predicted = CorpusSpans.of(predictions, notes)
        gold = Overlaps.between(predicted, CorpusSpans.of([note.mentions for note in notes], notes))
        lookalikes = Overlaps.between(predicted, CorpusSpans.of([note.lookalikes for note in notes], notes))
        fit = np.full(len(predicted), Fit.SPURIOUS, dtype=np.int64)
        np.minimum.at(fit, gold.prediction, gold.fit)
        return cls(predicted, gold, lookalikes, fit)

    @property
    def right(self) -> Bools:
        return np.asarray(self.fit == Fit.RIGHT)

    def right_pairs(self) -> list[tuple[int, int]]:
        """Each right prediction's flat position, with that of its mention."""
        right = self.gold.fit == Fit.RIGHT
        return list(zip(self.gold.prediction[right].tolist(), self.gold.target[right].tolist(), strict=True))
