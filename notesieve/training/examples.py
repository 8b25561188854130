"""Makes training batches of notes, cut and tokenised just as the worker will do it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from notesieve.consumer.arrays import Ints, row_of
from notesieve.consumer.ner.backends.torch_padded import padded_inputs
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.heads import NO_LOSS
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.tokens import SHAPE_COUNT, Tokens, tokenize
from notesieve.consumer.ner.windows import Framing, Windows, batches, frame
from notesieve.corpora.notes import AnnotatedNote

_WITHOUT_SHAPES = 0.05  # the share of windows that hide case and spacing, for notes that have lost theirs


@dataclass(frozen=True)
class TrainingBatch:
    windows: Windows
    targets: Ints  # (positions,)
    taught: bool = False  # whether the targets point at a teacher's probabilities, instead of being tags


def training_inputs(
    batch: TrainingBatch, model: NerModel, device: torch.device, rng: np.random.Generator
) -> dict[str, torch.Tensor]:
    """Returns the network's inputs, with the words' shapes hidden in a few windows."""
    inputs = padded_inputs(batch.windows, model, device)
    if (types := inputs.get("token_type_ids")) is not None:
        hidden = torch.from_numpy(rng.random((len(types), 1)) <= _WITHOUT_SHAPES).to(device)
        types -= types % SHAPE_COUNT * hidden
    return inputs


def types_in(notes: Sequence[AnnotatedNote]) -> set[str]:
    return {mention.label for note in notes for mention in note.mentions}


def shuffled_segments(texts: Sequence[str], rng: np.random.Generator) -> list[tuple[int, int, int]]:
    """Returns each segment's text, start and end. The cuts fall elsewhere in every epoch."""
    salt = int(rng.integers(2**32))
    segments = [(index, start, end) for index, text in enumerate(texts) for start, end in split(text, salt)]
    return [segments[index] for index in rng.permutation(len(segments))]


def shuffled_batches(
    tokens: Tokens, targets: Ints, framing: Framing, token_budget: int, rng: np.random.Generator, taught: bool = False
) -> list[TrainingBatch]:
    windows, positions = frame(tokens, framing)
    placed = np.full(len(windows.ids), NO_LOSS)
    placed[positions] = targets
    taken = [windows.take(rows) for rows in batches(windows.lengths, token_budget)]
    return [TrainingBatch(taken[index][0], placed[taken[index][1]], taught) for index in rng.permutation(len(taken))]


def tagged_batches(
    notes: Sequence[AnnotatedNote], model: NerModel, token_budget: int, rng: np.random.Generator
) -> list[TrainingBatch]:
    places = shuffled_segments([note.text for note in notes], rng)
    segments = [(notes[index], start, end) for index, start, end in places]
    tokens = tokenize(model.tokenizer, [note.text[start:end] for note, start, end in segments])
    return shuffled_batches(tokens, _tags(tokens, segments, model), model.framing, token_budget, rng)


def _tags(tokens: Tokens, segments: Sequence[tuple[AnnotatedNote, int, int]], model: NerModel) -> Ints:
    """A mention takes in every word that it touches."""
    tags = np.zeros(len(tokens.ids), dtype=np.int64)
    origin = np.array([start for _, start, _ in segments])[row_of(tokens.bounds)]
    starts, ends = tokens.word_start + origin, tokens.word_end + origin
    b_tag = {label: 2 * index + 1 for index, label in enumerate(model.tags.labels)}
    for (note, start, end), first, stop in zip(segments, tokens.bounds, tokens.bounds[1:], strict=False):
        for mention in note.mentions:
            if mention.start < end and mention.end > start:
                touched = (starts[first:stop] < mention.end) & (ends[first:stop] > mention.start)
                inside = first + np.flatnonzero(touched & tokens.visible[first:stop])
                tags[inside] = b_tag[mention.label] + 1
                tags[inside[:1]] = b_tag[mention.label]
    return np.where(tokens.visible if model.labels_every_piece else tokens.opens_word, tags, NO_LOSS)
