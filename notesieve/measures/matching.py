"""Sets predictions against gold mentions. A prediction is right only when its span and label both match."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from notesieve.consumer.arrays import Bools, Ints, bounds_of, ranges, row_of
from notesieve.consumer.results import Entity
from notesieve.corpora.notes import AnnotatedNote, Mention

Names = NDArray[np.str_]


class Fit(IntEnum):
    """A fit says how near a prediction comes to a mention. One that overlaps several takes the nearest."""

    RIGHT = 0
    WRONG_LABEL = 1
    WRONG_SPAN = 2
    WRONG_SPAN_AND_LABEL = 3
    SPURIOUS = 4


@dataclass(frozen=True)
class CorpusSpans:
    """The spans lie note after note, counted as if the notes were one text, so those of two notes never meet."""

    note: Ints
    start: Ints
    end: Ints
    label: Names

    @classmethod
    def at(cls, notes: Sequence[AnnotatedNote], note: Ints, start: Ints, end: Ints, label: Names) -> Self:
        """The offsets that it takes count from the start of each span's own note."""
        origin = bounds_of([len(each.text) for each in notes])[note]
        return cls(note, origin + start, origin + end, label)

    @classmethod
    def of(cls, notes: Sequence[AnnotatedNote], by_note: Sequence[Sequence[Entity | Mention]]) -> Self:
        spans = [span for spans in by_note for span in spans]
        return cls.at(
            notes,
            note=row_of(bounds_of([len(spans) for spans in by_note])),
            start=np.array([span.start for span in spans], dtype=np.int64),
            end=np.array([span.end for span in spans], dtype=np.int64),
            label=np.array([span.label for span in spans], dtype=np.str_),
        )

    def __len__(self) -> int:
        return len(self.note)


@dataclass(frozen=True)
class Overlaps:
    """The arrays have one element for each pair of a prediction and a target that share a character."""

    predictions: CorpusSpans
    targets: CorpusSpans
    prediction: Ints
    target: Ints
    fit: Ints

    @classmethod
    def between(cls, predictions: CorpusSpans, targets: CorpusSpans) -> Self:
        """Predictions are in order and apart. Targets need be neither."""
        first = np.searchsorted(predictions.end, targets.start, side="right")
        prediction, bounds = ranges(first, np.searchsorted(predictions.start, targets.end, side="left"))
        target = row_of(bounds)
        moved = predictions.start[prediction] != targets.start[target]
        moved |= predictions.end[prediction] != targets.end[target]
        relabelled = predictions.label[prediction] != targets.label[target]
        return cls(predictions, targets, prediction, target, moved * Fit.WRONG_SPAN + relabelled * Fit.WRONG_LABEL)

    def best_fits(self) -> Ints:
        """Returns how near each prediction comes to any target."""
        best = np.full(len(self.predictions), Fit.SPURIOUS, dtype=np.int64)
        np.minimum.at(best, self.prediction, self.fit)
        return best

    def reached(self, kept: Bools, fits: Sequence[Fit] = tuple(Fit)) -> Bools:
        """Returns, for each target, whether one of the kept predictions overlaps it in one of these ways."""
        reached = np.zeros(len(self.targets), dtype=np.bool_)
        reached[self.target[kept[self.prediction] & np.isin(self.fit, fits)]] = True
        return reached


class Pair(NamedTuple):
    note: int
    mention: Mention
    entity: Entity


@dataclass(frozen=True)
class Matching:
    entities: Sequence[Entity]  # note after note, as the arrays are
    mentions: Sequence[Mention]
    gold: Overlaps
    lookalikes: Overlaps
    fit: Ints  # of each prediction

    @classmethod
    def of(cls, notes: Sequence[AnnotatedNote], predictions: Iterable[Sequence[Entity]]) -> Self:
        by_note = list(predictions)
        predicted = CorpusSpans.of(notes, by_note)
        gold = Overlaps.between(predicted, CorpusSpans.of(notes, [note.mentions for note in notes]))
        return cls(
            entities=[entity for found in by_note for entity in found],
            mentions=[mention for note in notes for mention in note.mentions],
            gold=gold,
            lookalikes=Overlaps.between(predicted, CorpusSpans.of(notes, [note.lookalikes for note in notes])),
            fit=gold.best_fits(),
        )

    @property
    def predictions(self) -> CorpusSpans:
        return self.gold.predictions

    @property
    def right(self) -> Bools:
        return np.asarray(self.fit == Fit.RIGHT)

    def pairs(self, *fits: Fit) -> list[Pair]:
        """Returns each prediction that has one of these fits, with the first of its nearest mentions."""
        gold = self.gold
        nearest = np.isin(gold.fit, fits) & (gold.fit == self.fit[gold.prediction])
        predictions, first = np.unique(gold.prediction[nearest], return_index=True)
        return [
            Pair(int(self.predictions.note[prediction]), self.mentions[mention], self.entities[prediction])
            for prediction, mention in zip(predictions, gold.target[nearest][first], strict=True)
        ]
