"""Turns a prediction's spans into entities with verdicts, a slice of them at a time."""

import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal, overload

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.agreement import note_agreement
from notesieve.consumer.noise.explain import explain
from notesieve.consumer.noise.features import matrix
from notesieve.consumer.noise.particulars import particulars
from notesieve.consumer.noise.span_features import span_features
from notesieve.consumer.noise.surroundings import Columns
from notesieve.consumer.noise.tree import Judge
from notesieve.consumer.results import Entity, Step
from notesieve.consumer.stopwatch import Stopwatch

_SLICE_SPANS = 8192
_NO_FEATURES: Floats = np.empty(0, np.float32)

_Route = tuple[tuple[str, Literal["<=", ">"], float], ...]


class Verdicts:
    def __init__(self, bundle: Bundle, strong_paths: bool) -> None:
        self._bundle = bundle
        self._judge = Judge(bundle.tree, bundle.feature_names, bundle.labels)
        self._strong_paths = strong_paths

    def entities(self, prediction: Prediction, in_full: float, stopwatch: Stopwatch) -> list[tuple[Entity, ...]]:
        """Returns each text's entities. Those after its first `in_full` are lean: no features, and a packed path."""
        text_of = prediction.chunk.text_of[prediction.spans.segment]
        bounds = np.searchsorted(text_of, np.arange(len(prediction.chunk.texts) + 1))
        lean = np.arange(len(text_of)) - bounds[text_of] >= in_full
        slices = [slice(start, start + _SLICE_SPANS) for start in range(0, len(text_of), _SLICE_SPANS)]
        agreement = _agreement(prediction, slices, stopwatch) if len(slices) > 1 else {}
        entities: list[Entity] = []
        for some in slices:
            with stopwatch.stage("features"):
                part = _part(prediction, some)
                columns = self._bundle.featurizer.columns(part) | {name: agreement[name][some] for name in agreement}
                features = matrix(columns, self._bundle.feature_names)
            with stopwatch.stage("verdicts"):
                entities += self._judged(part, columns, features, lean[some].tolist())
        return [tuple(entities[first:stop]) for first, stop in pairwise(bounds.tolist())]

    def _judged(self, prediction: Prediction, columns: Columns, features: Floats, lean: list[bool]) -> Iterator[Entity]:
        judge, labels, lexicon = self._judge, self._bundle.labels, self._bundle.featurizer.lexicon
        leaves = judge.leaves(features)
        weak = judge.weak(leaves, prediction.spans.label).tolist()
        probability, score = judge.probabilities(leaves).tolist(), columns["Span_mean_prob"].round(6).tolist()
        _, starts, ends = (column.tolist() for column in prediction.places())
        for span, (number, leaf) in enumerate(zip(prediction.spans.label.tolist(), leaves.tolist(), strict=True)):
            label, row = labels[number], features[span]
            path = judge.path(leaf, row) if weak[span] or self._strong_paths else ()
            reasons: Sequence[str] = ()
            if weak[span]:
                reasons = explain(label, path, particulars(prediction, columns, span, labels, lexicon))
            yield Entity(
                label=label,
                text=prediction.strings[span],
                start=starts[span],
                end=ends[span],
                verdict="weak" if weak[span] else "strong",
                probability=probability[span],
                ner_score=score[span],
                path=PackedPath(path) if path and lean[span] else path,
                features=_NO_FEATURES if lean[span] else row,
                reasons=tuple(map(sys.intern, reasons)),
            )


def _part(prediction: Prediction, some: slice) -> Prediction:
    return replace(prediction, spans=prediction.spans[some], strings=prediction.strings[some])


def _agreement(prediction: Prediction, slices: Sequence[slice], stopwatch: Stopwatch) -> Columns:
    """These features compare a span with all others of its note, so no slice can work them out alone."""
    chunk, spans, joint = prediction.chunk, prediction.spans, []
    for some in slices:
        with stopwatch.stage("features"):
            columns = span_features(prediction.probabilities, chunk.tokens, spans[some], prediction.strings[some])
            joint.append(columns["Span_joint_prob"])
    return note_agreement(chunk.text_of[spans.segment], spans.label, prediction.strings, np.concatenate(joint))


class PackedPath(Sequence[Step]):
    """This is a decision path in a tenth of the memory: its values as bytes, and the rest shared within its leaf."""

    __slots__ = ("_route", "_values")

    def __init__(self, steps: Sequence[Step]) -> None:
        self._route = _shared(tuple((step.feature, step.op, step.threshold) for step in steps))
        self._values = array("f", [step.value for step in steps]).tobytes()  # features are float32

    def __iter__(self) -> Iterator[Step]:
        return (Step(*split, value) for split, value in zip(self._route, array("f", self._values), strict=True))

    def __len__(self) -> int:
        return len(self._route)

    @overload
    def __getitem__(self, at: int) -> Step: ...
    @overload
    def __getitem__(self, at: slice) -> Sequence[Step]: ...
    def __getitem__(self, at: int | slice) -> Step | Sequence[Step]:
        return tuple(self)[at]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))


@lru_cache(maxsize=4096)
def _shared(route: _Route) -> _Route:
    """Gives one object for all routes that are equal."""
    return route
