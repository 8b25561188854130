"""In distillation, a larger model reads unlabelled notes, and the model in training learns to give its probabilities.

The two may have different tokenizers. They meet at words, which don't depend on one.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import load_file, save_file

from notesieve.consumer.arrays import Floats, Ints, bounds_of, row_of
from notesieve.consumer.ner.backends.torch_batches import TorchBatches
from notesieve.consumer.ner.backends.torch_padded import PaddedForward
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.segments import split
from notesieve.consumer.ner.tokens import Tokens, tokenize
from notesieve.consumer.ner.windows import Windows, frame
from notesieve.shared.errors import ConfigError, CorpusError
from notesieve.training.examples import TrainingBatch, shuffled_batches
from notesieve.training.precision import mixed_precision

_SEGMENTS_AT_ONCE, _BATCH_TOKENS = 1000, 2048


@dataclass(frozen=True)
class Teaching:
    """A teacher, and the notes that it is to read."""

    teacher: NerModel
    texts: Sequence[str]

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr((self.teacher.fingerprint, list(self.texts))).encode()).hexdigest()[:16]

    def file_in(self, folder: Path) -> Path:
        """Reading takes a large model long, so its answers are kept for a run that is interrupted."""
        return folder / f"lessons-{self.digest}.resume"


@dataclass(frozen=True)
class Lessons:
    """The student's tokens of the unlabelled notes, and what the teacher makes of each."""

    tokens: Tokens
    probabilities: Floats  # (tokens, tags), all zero for a token that teaches nothing

    def batches(self, student: NerModel, token_budget: int, rng: np.random.Generator) -> list[TrainingBatch]:
        """A batch's targets are rows of `probabilities`."""
        rows = np.arange(len(self.probabilities))
        return shuffled_batches(self.tokens, rows, student.framing, token_budget, rng, taught=True)

    def padded(self, batch: TrainingBatch) -> Floats:
        rows = batch.windows.padded(batch.targets, -1)
        return np.where(rows[..., None] >= 0, self.probabilities[rows.clip(min=0)], 0).astype(np.float32)


def lessons_for(
    student: NerModel, teaching: Teaching, device: torch.device, on_progress: Callable[[float], None]
) -> Lessons:
    if teaching.teacher.tags.labels != student.tags.labels:
        raise ConfigError(
            f"the teacher must have the corpus's types, and has {', '.join(teaching.teacher.tags.labels)}"
        )
    segments = list(dict.fromkeys(text[start:end] for text in teaching.texts for start, end in split(text)))
    if not segments:
        raise CorpusError("the unlabelled notes hold no text")
    origins = bounds_of([len(segment) for segment in segments])
    if not (kept := teaching.file_in(student.folder)).exists():
        save_file(_read(teaching.teacher, segments, origins, device, on_progress), kept.with_suffix(".partial"))
        kept.with_suffix(".partial").replace(kept)
    taught = load_file(kept)

    tokens = tokenize(student.tokenizer, segments)
    starts = _word_starts(tokens, origins)
    word = np.searchsorted(taught["starts"], starts, side="right") - 1
    probabilities = taught["probabilities"][word]
    goes_on = ~tokens.opens_word | (taught["starts"][word] < starts)
    probabilities[goes_on, 2::2] += probabilities[goes_on, 1::2]
    probabilities[goes_on, 1::2] = 0
    probabilities[~(tokens.visible if student.labels_every_piece else tokens.opens_word)] = 0
    return Lessons(tokens, probabilities)


def _read(
    teacher: NerModel,
    segments: Sequence[str],
    origins: Ints,
    device: torch.device,
    on_progress: Callable[[float], None],
) -> dict[str, np.ndarray]:
    """Returns where each of the teacher's words starts, with the segments end to end, and its probabilities."""
    padded = PaddedForward(teacher, device)

    def forward(windows: Windows) -> torch.Tensor:
        with mixed_precision(device):
            return padded(windows)

    backend = TorchBatches("torch", forward, _BATCH_TOKENS)
    starts, probabilities = [], []
    for first in range(0, len(segments), _SEGMENTS_AT_ONCE):
        on_progress(first / len(segments))
        tokens = tokenize(teacher.tokenizer, segments[first : first + _SEGMENTS_AT_ONCE])
        windows, positions = frame(tokens, teacher.framing)
        words = tokens.where(tokens.opens_word)
        logits = backend.logits(windows)[positions[tokens.opens_word]]
        starts.append(_word_starts(words, origins[first:]))
        probabilities.append(teacher.tags.probabilities(logits, words).astype(np.float16))
    on_progress(1)
    return {"starts": np.concatenate(starts), "probabilities": np.concatenate(probabilities)}


def _word_starts(tokens: Tokens, origins: Ints) -> Ints:
    return origins[row_of(tokens.bounds)] + tokens.word_start
