"""Tokenises, encodes and decodes a long note a slice at a time, with the outcome of doing each at once.

A segment can be as long as its note, so a slice may end inside one. Each slice is therefore read with a margin on both
sides, and keeps only what starts between the margins. An ordinary chunk of notes is one slice.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from notesieve.consumer.arrays import Floats, bounds_of, row_of
from notesieve.consumer.ner.spans import Spans, decode
from notesieve.consumer.ner.tokens import Tokens, tokenize
from notesieve.consumer.ner.windows import Windows
from notesieve.consumer.stopwatch import Stopwatch

# About 30,000 tokens: enough to fill a GPU's batch, and small enough that memory doesn't grow with the input.
SLICE_CHARACTERS = 130_000
_SLICE_TOKENS = 49_152
_MARGIN = 2048  # in characters or in tokens: far more than any word or name has
_WORD_END = re.compile(r"(?<=\S)\W")


class _Stretch(NamedTuple):
    """A stretch is the characters `start` to `end` of one segment."""

    segment: int
    start: int
    end: int


def sliced_tokens(tokenizer: Tokenizer, segments: Sequence[str], stopwatch: Stopwatch) -> Tokens:
    if sum(map(len, segments)) <= SLICE_CHARACTERS:
        with stopwatch.stage("tokenize"):
            return tokenize(tokenizer, segments)
    parts, counts = [], np.zeros(len(segments), dtype=np.int64)
    for stretches in _in_slices(segments):
        with stopwatch.stage("tokenize"):
            parts.append(_tokens_of(stretches, tokenizer, segments))
            np.add.at(counts, [stretch.segment for stretch in stretches], np.diff(parts[-1].bounds))
    return replace(Tokens(*_joined(parts)), bounds=bounds_of(counts))


def sliced_windows(windows: Windows, batch_tokens: int) -> Iterator[tuple[Windows, int]]:
    """Yields runs of whole windows, each with the position at which it starts. A run has room for the batch."""
    size = max(_SLICE_TOKENS, 2 * batch_tokens)
    firsts = np.searchsorted(windows.bounds[:-1], np.arange(0, len(windows.ids), size))
    for first, stop in pairwise(np.union1d(firsts, [len(windows.lengths)])):
        bounds = windows.bounds[first : stop + 1]
        inside = slice(bounds[0], bounds[-1])
        yield Windows(windows.ids[inside], windows.types[inside], bounds - bounds[0]), int(bounds[0])


def sliced_spans(probabilities: Floats, tokens: Tokens, stopwatch: Stopwatch) -> Spans:
    parts, taken_until = [], 0
    for start in range(0, len(tokens.ids) or 1, _SLICE_TOKENS):
        with stopwatch.stage("decode"):
            read = np.zeros(len(tokens.ids), dtype=bool)
            read_from = max(start - _MARGIN, 0)
            read[read_from : start + _SLICE_TOKENS + _MARGIN] = True
            spans = decode(probabilities[read], tokens.where(read))
            spans = replace(spans, first=spans.first + read_from, stop=spans.stop + read_from)
            first, stop = np.searchsorted(spans.first, [max(start, taken_until), start + _SLICE_TOKENS])
            parts.append(spans[first:stop])
            taken_until = parts[-1].stop.max(initial=taken_until)
    return Spans(*_joined(parts))


def _in_slices(segments: Sequence[str]) -> Iterator[list[_Stretch]]:
    stretches: list[_Stretch] = []
    room = SLICE_CHARACTERS
    for number, segment in enumerate(segments):
        start = 0
        while start < len(segment):
            cut = _WORD_END.search(segment, start + room)
            end = cut.start() if cut else len(segment)
            stretches.append(_Stretch(number, start, end))
            room, start = room - (end - start), end
            if room <= 0:
                yield stretches
                stretches, room = [], SLICE_CHARACTERS
    if stretches:
        yield stretches


def _tokens_of(stretches: Sequence[_Stretch], tokenizer: Tokenizer, segments: Sequence[str]) -> Tokens:
    """Returns one row for each stretch, with the offsets of its segment."""
    texts = [segments[number][max(start - _MARGIN, 0) : end + _MARGIN] for number, start, end in stretches]
    tokens = tokenize(tokenizer, texts)
    number, start, end = np.array(stretches)[row_of(tokens.bounds)].T
    is_last = end == np.array([len(segment) for segment in segments])[number]  # it keeps a closing token of white space
    shift = np.maximum(start - _MARGIN, 0)
    tokens = replace(tokens, word_start=tokens.word_start + shift, word_end=tokens.word_end + shift)
    return tokens.where((start <= tokens.word_start) & ((tokens.word_start < end) | is_last))


def _joined(parts: Sequence[Tokens] | Sequence[Spans]) -> list[np.ndarray]:
    """Returns each field's arrays, end to end."""
    return [np.concatenate([getattr(part, name) for part in parts]) for name in vars(parts[0])]
