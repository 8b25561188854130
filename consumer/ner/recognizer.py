"""Texts in, spans out, with the encoder kept busy while the next texts are tokenised and the last ones decoded."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.spans import Spans, decode
from notesieve.consumer.ner.tokens import Tokens, tokenize
from notesieve.consumer.ner.windows import Windows, frame
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError

# About 30,000 tokens: enough to fill a GPU's batch, and small enough that memory doesn't grow with the input.
_CHUNK_CHARACTERS = 130_000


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
        running: tuple[Chunk, Future[Floats]] | None = None
        for some in _chunked(texts):
            with stopwatch.stage("tokenize"):
                chunk = self._prepare(some)
            finishing, running = running, (chunk, self._encoder.submit(self._encode, chunk.windows, stopwatch))
            if finishing:
                yield self._decode(*finishing, stopwatch)
        if running:
            yield self._decode(*running, stopwatch)

    def _prepare(self, texts: Sequence[str]) -> Chunk:
        places = [(index, start, end) for index, text in enumerate(texts) for start, end in split(text)]
        segments = [texts[index][start:end] for index, start, end in places]
        text_of, origin, _ = np.array(places, dtype=np.int64).reshape(-1, 3).T
        tokens = tokenize(self.model.tokenizer, segments)
        windows, positions = frame(tokens, self.model.framing)
        counts = np.bincount(text_of, np.diff(tokens.bounds), len(texts)).astype(np.int64)
        trained = tokens.visible if self.model.labels_every_piece else tokens.opens_word
        return Chunk(texts, segments, text_of, origin, counts, windows, tokens.where(trained), positions[trained])

    def _encode(self, windows: Windows, stopwatch: Stopwatch) -> Floats:
        if not len(windows.ids):
            return np.empty((0, len(self.model.tags.columns)), dtype=np.float32)
        with stopwatch.stage("encode"):
            try:
                logits = self.backend.logits(windows)
            except Exception as error:  # the encoder gets only valid ids in short windows, so no note is to blame
                raise BackendError(f"the {self.backend.name} back end failed: {type(error).__name__}") from error
        if not np.isfinite(logits).all():
            raise BackendError(f"the {self.backend.name} back end gave logits that are not finite")
        return logits

    def _decode(self, chunk: Chunk, encoded: Future[Floats], stopwatch: Stopwatch) -> Prediction:
        logits = encoded.result()[chunk.positions]
        with stopwatch.stage("decode"):
            probabilities = self.model.tags.probabilities(logits, chunk.tokens)
            spans = decode(probabilities, chunk.tokens)
            places = zip(spans.segment.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True)
            strings = [chunk.segments[segment][start:end] for segment, start, end in places]
        return Prediction(chunk, probabilities, spans, strings)


def _chunked(texts: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        if chunk and size + len(text) > _CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
        chunk.append(text)
        size += len(text)
    if chunk:
        yield chunk
