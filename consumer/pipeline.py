"""The core: notes in, results out. The worker, `extract` and `evaluate` all serve notes through this one call."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.cache import CachedBackend
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend
from notesieve.consumer.ner.recognizer import Prediction, Recognizer
from notesieve.consumer.noise.explain import explain
from notesieve.consumer.noise.features import matrix
from notesieve.consumer.noise.particulars import particulars
from notesieve.consumer.noise.surroundings import Columns
from notesieve.consumer.noise.tree import Judge
from notesieve.consumer.results import Entity, Processed, Result, Step
from notesieve.consumer.stopwatch import STAGES, Stopwatch
from notesieve.shared.events import Note

__all__ = ["STAGES", "Pipeline"]


class Pipeline:
    def __init__(
        self, bundle: Bundle, backend: Backend, annotators: Annotators, *, cache_megabytes: int, strong_paths: bool
    ) -> None:
        self.bundle = bundle
        self.backend = backend.name
        self._cache = CachedBackend(backend, cache_megabytes * 2**20)
        self.recognizer = Recognizer(bundle.model, self._cache)
        self._judge = Judge(bundle.tree, bundle.feature_names, bundle.labels)
        self.annotators = annotators
        self._strong_paths = strong_paths

    @classmethod
    def load(
        cls,
        bundle: Path | None = None,
        *,
        device: str = "auto",
        backend: str = "auto",
        threads: int | None = None,
        batch_tokens: int | None = None,
        cache_megabytes: int = 64,
        strong_paths: bool = False,
        context_rules: Path | None = None,
        terms: Path | None = None,
    ) -> "Pipeline":
        """The back end comes warm: it has already run the bundle's probe."""
        opened = Bundle.open(bundle)
        annotators = Annotators.load(context_rules, terms=terms, labels=opened.labels)
        chosen = choose_backend(opened.model, Runtime(device, backend, threads, batch_tokens), opened.probe)
        return cls(opened, chosen, annotators, cache_megabytes=cache_megabytes, strong_paths=strong_paths)

    def process(self, notes: Sequence[Note]) -> Processed:
        stopwatch, hits, misses = Stopwatch(), self._cache.hits, self._cache.misses
        texts = ("" if note.status == "retracted" else note.text for note in notes)
        results = tuple(self.results(notes, self.recognizer.predict(texts, stopwatch), stopwatch))
        return Processed(results, stopwatch.seconds, self._cache.hits - hits, self._cache.misses - misses)

    def results(
        self, notes: Sequence[Note], predictions: Iterable[Prediction], stopwatch: Stopwatch
    ) -> Iterator[Result]:
        """The second half of `process`, for those who need the model's probabilities too."""
        found = (
            each
            for prediction in predictions
            for each in zip(self._judged(prediction, stopwatch), prediction.chunk.token_counts.tolist(), strict=True)
        )
        for note, (entities, tokens) in zip(notes, found, strict=True):
            yield self.annotators.annotate(Result(note, entities, tokens), stopwatch)

    def _judged(self, prediction: Prediction, stopwatch: Stopwatch) -> list[tuple[Entity, ...]]:
        """Each text's spans, with their verdicts."""
        with stopwatch.stage("features"):
            columns = self.bundle.featurizer.columns(prediction)
            features = matrix(columns, self.bundle.feature_names)
        with stopwatch.stage("verdicts"):
            leaves = self._judge.leaves(features)
            weak = self._judge.weak(leaves, prediction.spans.label).tolist()
            probability, score = self._judge.probabilities(leaves).tolist(), columns["Span_mean_prob"].round(6).tolist()
            paths = [
                self._judge.path(leaf, row) if is_weak or self._strong_paths else ()
                for leaf, row, is_weak in zip(leaves.tolist(), features, weak, strict=True)
            ]
            text_of, starts, ends = (column.tolist() for column in prediction.places())
            entities = [
                Entity(
                    label=self.bundle.labels[label],
                    text=prediction.strings[index],
                    start=starts[index],
                    end=ends[index],
                    verdict="weak" if weak[index] else "strong",
                    probability=probability[index],
                    ner_score=score[index],
                    path=paths[index],
                    features=features[index],
                    reasons=self._reasons(prediction, columns, index, paths[index]) if weak[index] else (),
                )
                for index, label in enumerate(prediction.spans.label.tolist())
            ]
        bounds = np.searchsorted(text_of, np.arange(len(prediction.chunk.texts) + 1)).tolist()
        return [tuple(entities[first:stop]) for first, stop in pairwise(bounds)]

    def _reasons(self, prediction: Prediction, columns: Columns, span: int, path: Sequence[Step]) -> tuple[str, ...]:
        labels, lexicon = self.bundle.labels, self.bundle.featurizer.lexicon
        label = labels[prediction.spans.label[span]]
        return tuple(explain(label, path, particulars(prediction, columns, span, labels, lexicon)))
