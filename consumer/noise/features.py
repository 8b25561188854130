"""Works out all the features of a batch's spans, under their readable names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.ner.spans import Spans
from notesieve.consumer.noise.agreement import note_agreement
from notesieve.consumer.noise.density import DensitySettings, density_maps
from notesieve.consumer.noise.lexicon import Lexicon
from notesieve.consumer.noise.span_features import span_features
from notesieve.consumer.noise.statistics import statistics
from notesieve.consumer.noise.surroundings import Columns, Surroundings

_SPANS_AT_ONCE = 1024  # bounds the memory that one very long note takes


@dataclass(frozen=True)
class Featurizer:
    labels: Sequence[str]
    density: DensitySettings
    lexicon: Lexicon | None

    def columns(self, prediction: Prediction) -> Columns:
        chunk, spans = prediction.chunk, prediction.spans
        parts = [
            self._of_the_paper(prediction, spans[start : start + _SPANS_AT_ONCE])
            for start in range(0, len(spans) or 1, _SPANS_AT_ONCE)
        ]
        columns: Columns = {
            f"Type_is_{label}": (spans.label == index).astype(np.float32) for index, label in enumerate(self.labels)
        }
        columns |= span_features(prediction.probabilities, chunk.tokens, spans, prediction.strings)
        note = chunk.text_of[spans.segment]
        columns |= note_agreement(note, spans.label, prediction.strings, columns["Span_joint_prob"])
        if self.lexicon:
            columns |= self.lexicon.features(prediction, self.labels)
        return columns | {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def _of_the_paper(self, prediction: Prediction, spans: Spans) -> Columns:
        around = Surroundings.of(prediction.probabilities, prediction.chunk.tokens, spans)
        return density_maps(around, spans.first, self.density) | statistics(around, prediction.chunk.tokens, spans)


def matrix(columns: Columns, names: Sequence[str]) -> Floats:
    """Returns shape (spans, features), in float32, as scikit-learn's trees compare them."""
    return np.array([columns[name] for name in names], dtype=np.float32).T
