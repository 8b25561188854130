"""Texts in, spans out, with the encoder kept busy while the next texts are tokenised and the last ones decoded."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.slices import SLICE_CHARACTERS, sliced_spans, sliced_tokens, sliced_windows
from notesieve.consumer.ner.spans import Spans
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.ner.windows import Windows, frame
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError


@dataclass(frozen=True)
class Chunk:
    """Whole texts, ready for the encoder."""

    texts: Sequence[str]
    segments: Sequence[str]
    text_of: Ints  # (segments,)
    origin: Ints  # (segments,) where each starts in its text
    token_counts: Ints  # (texts,)
    windows: Windows
    tokens: Tokens  # only those whose probabilities mean something
    positions: Ints  # (tokens,) their places in the windows


@dataclass(frozen=True)
class Prediction:
    chunk: Chunk
    probabilities: Floats  # (tokens, 1 + 2 types)
    spans: Spans
    strings: Sequence[str]  # of the spans

    def places(self) -> tuple[Ints, Ints, Ints]:
        """Each span's text in the chunk, and its start and end in that text."""
        origin = self.chunk.origin[self.spans.segment]
        return self.chunk.text_of[self.spans.segment], origin + self.spans.start, origin + self.spans.end


class Recognizer:
    def __init__(self, model: NerModel, backend: Backend) -> None:
        self.model, self.backend = model, backend
        self._encoder = ThreadPoolExecutor(1, thread_name_prefix="backend")

    def predict(self, texts: Iterable[str], stopwatch: Stopwatch) -> Iterator[Prediction]:
        running: deque[tuple[Chunk, Future[Floats]]] = deque()
        for some in _chunked(texts):
            running.append(self._start(some, stopwatch))
            if len(running) > 1:
                yield self._decode(*running.popleft(), stopwatch)
        if running:
            yield self._decode(*running.popleft(), stopwatch)

    def _start(self, texts: Sequence[str], stopwatch: Stopwatch) -> tuple[Chunk, Future[Floats]]:
        with stopwatch.stage("tokenize"):
            places = [(index, start, end) for index, text in enumerate(texts) for start, end in split(text)]
            segments = [texts[index][start:end] for index, start, end in places]
            text_of, origin, _ = np.array(places, dtype=np.int64).reshape(-1, 3).T
        tokens = sliced_tokens(self.model.tokenizer, segments, stopwatch)
        with stopwatch.stage("tokenize"):
            windows, positions = frame(tokens, self.model.framing)
            counts = np.bincount(text_of, np.diff(tokens.bounds), len(texts)).astype(np.int64)
            trained = tokens.visible if self.model.labels_every_piece else tokens.opens_word
            chunk = Chunk(texts, segments, text_of, origin, counts, windows, tokens.where(trained), positions[trained])
        return chunk, self._encoder.submit(self._encode, chunk, stopwatch)

    def _encode(self, chunk: Chunk, stopwatch: Stopwatch) -> Floats:
        """Gives the logits of the chunk's tokens."""
        logits = np.empty((len(chunk.positions), len(self.model.tags.columns)), dtype=np.float32)
        for windows, start in sliced_windows(chunk.windows):
            first, stop = np.searchsorted(chunk.positions, [start, start + len(windows.ids)])
            with stopwatch.stage("encode"):
                logits[first:stop] = self._logits(windows)[chunk.positions[first:stop] - start]
        return logits

    def _logits(self, windows: Windows) -> Floats:
        try:
            logits = self.backend.logits(windows)
        except Exception as error:  # the encoder gets only valid ids in short windows, so no note is to blame
            raise BackendError(f"the {self.backend.name} back end failed: {type(error).__name__}") from error
        if not np.isfinite(logits).all():
            raise BackendError(f"the {self.backend.name} back end gave logits that are not finite")
        return logits

    def _decode(self, chunk: Chunk, encoded: Future[Floats], stopwatch: Stopwatch) -> Prediction:
        logits = encoded.result()
        with stopwatch.stage("decode"):
            probabilities = self.model.tags.probabilities(logits, chunk.tokens)
        spans = sliced_spans(probabilities, chunk.tokens, stopwatch)
        with stopwatch.stage("decode"):
            places = zip(spans.segment.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True)
            strings = [chunk.segments[segment][start:end] for segment, start, end in places]
        return Prediction(chunk, probabilities, spans, strings)


def _chunked(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        if chunk and size + len(text) > SLICE_CHARACTERS:
            yield chunk
            chunk, size = [], 0
        chunk.append(text)
        size += len(text)
    if chunk:
        yield chunk
