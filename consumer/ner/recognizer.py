"""Texts in, spans out, with the encoder kept busy while the next texts are tokenised and the last ones decoded."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.encoder import Encoder
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.slices import SLICE_CHARACTERS, sliced_spans, sliced_tokens
from notesieve.consumer.ner.spans import Spans
from notesieve.consumer.ner.tokens import Tokens
from notesieve.consumer.ner.windows import Windows, frame
from notesieve.consumer.stopwatch import Stopwatch

_CHARACTERS_A_TOKEN = 4

# A CPU's chunk is smaller than a slice, since a core idles while a batch's last chunk is annotated.
_CPU_CHUNK_CHARACTERS = 40_000


@dataclass(frozen=True)
class Chunk:
    """A chunk holds whole texts, ready for the encoder."""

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
        """Returns each span's text in the chunk, and its start and end in that text."""
        origin = self.chunk.origin[self.spans.segment]
        return self.chunk.text_of[self.spans.segment], origin + self.spans.start, origin + self.spans.end


class Recognizer:
    def __init__(self, model: NerModel, backend: Backend, batch_tokens: int = 0) -> None:
        """Chunks and slices grow to fill `batch_tokens`, where that is more than they hold."""
        self.model, self.backend = model, backend
        self.encoder = Encoder(backend, len(model.tags.columns), batch_tokens)
        self.batch_characters = batch_tokens * _CHARACTERS_A_TOKEN

    def predict(self, texts: Iterable[str], stopwatch: Stopwatch) -> Iterator[Prediction]:
        least = SLICE_CHARACTERS if "cuda" in self.backend.name else _CPU_CHUNK_CHARACTERS
        running: deque[tuple[Chunk, Future[Floats]]] = deque()
        for some in _chunked(texts, max(least, self.batch_characters)):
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
        return chunk, self.encoder.start(windows, chunk.positions, stopwatch)

    def _decode(self, chunk: Chunk, encoded: Future[Floats], stopwatch: Stopwatch) -> Prediction:
        logits = encoded.result()
        with stopwatch.stage("decode"):
            probabilities = self.model.tags.probabilities(logits, chunk.tokens)
        spans = sliced_spans(probabilities, chunk.tokens, stopwatch)
        with stopwatch.stage("decode"):
            places = zip(spans.segment.tolist(), spans.start.tolist(), spans.end.tolist(), strict=True)
            strings = [chunk.segments[segment][start:end] for segment, start, end in places]
        return Prediction(chunk, probabilities, spans, strings)


def _chunked(texts: Iterable[str], characters: int) -> Iterator[list[str]]:
    chunk: list[str] = []
    size = 0
    for text in texts:
        if chunk and size + len(text) > characters:
            yield chunk
            chunk, size = [], 0
        chunk.append(text)
        size += len(text)
    if chunk:
        yield chunk
