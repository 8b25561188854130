"""The core: notes in, results out. The worker, `extract` and `evaluate` all serve notes through this one call."""

import gc
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.backends.cache import CachedBackend
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend
from notesieve.consumer.ner.recognizer import Prediction, Recognizer
from notesieve.consumer.results import Entity, Processed, Result
from notesieve.consumer.stopwatch import STAGES, Stopwatch
from notesieve.consumer.verdicts import Verdicts
from notesieve.shared.events import Note

__all__ = ["STAGES", "Pipeline"]

# An entity's features and path take 2 KB, and a note can hold half a million entities. Those after these are kept lean.
ENTITIES_IN_FULL = 30_000


class Pipeline:
    def __init__(
        self,
        bundle: Bundle,
        backend: Backend,
        annotators: Annotators,
        *,
        cache_megabytes: int,
        strong_paths: bool,
        batch_tokens: int | None = None,
    ) -> None:
        self.bundle = bundle
        self.backend = backend.name
        self.cache = CachedBackend(backend, cache_megabytes * 2**20)
        self.recognizer = Recognizer(bundle.model, self.cache, batch_tokens or 0)
        self._verdicts = Verdicts(bundle, strong_paths)
        self.annotators = annotators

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
        vocabulary: Path | None = None,
    ) -> "Pipeline":
        """The back end comes warm: it has already run the bundle's probe."""
        opened = Bundle.open(bundle)
        annotators = Annotators.load(context_rules, terms=terms, vocabulary=vocabulary, labels=opened.labels)
        chosen = choose_backend(opened.model, Runtime(device, backend, threads, batch_tokens), opened.probe)
        return cls(
            opened,
            chosen,
            annotators,
            cache_megabytes=cache_megabytes,
            strong_paths=strong_paths,
            batch_tokens=batch_tokens,
        )

    def process(self, notes: Sequence[Note], stopwatch: Stopwatch | None = None) -> Processed:
        stopwatch, hits, misses = stopwatch or Stopwatch(), self.cache.hits, self.cache.misses
        texts = ("" if note.status == "retracted" else note.text for note in notes)
        with _collector_paused():
            results = self.results(notes, self.recognizer.predict(texts, stopwatch), stopwatch, ENTITIES_IN_FULL)
        return Processed(results, stopwatch.seconds, self.cache.hits - hits, self.cache.misses - misses)

    def results(
        self, notes: Sequence[Note], predictions: Iterable[Prediction], stopwatch: Stopwatch, in_full: float = math.inf
    ) -> tuple[Result, ...]:
        """This is the second half of `process`, for those who need the model's probabilities too."""

        def judged(prediction: Prediction) -> list[tuple[tuple[Entity, ...], int]]:
            entities = self._verdicts.entities(prediction, in_full, stopwatch)
            return list(zip(entities, prediction.chunk.token_counts.tolist(), strict=True))

        # Each chunk is annotated while the encoder reads the next. `map` lets its probabilities go before that.
        results: list[Result] = []
        for found in map(judged, predictions):
            bare = [Result(notes[at], *each) for at, each in enumerate(found, start=len(results))]
            results += self.annotators.annotate_all(bare, stopwatch)
        return tuple(results)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A batch makes many small objects and no cycles to speak of, and searching them took a tenth of its time."""
    if not gc.isenabled():  # whoever paused it, such as another thread, will resume it
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
