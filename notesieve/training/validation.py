"""Scores a network in training on notes that it doesn't learn from."""

import random
from collections.abc import Sequence

import torch

from notesieve.consumer.ner.backends.torch_batches import TorchBatches
from notesieve.consumer.ner.backends.torch_padded import PaddedForward
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.recognizer import Recognizer
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote
from notesieve.measures.samples import judged
from notesieve.shared.errors import CorpusError

_BATCH_TOKENS = 2048


def hold_out(
    notes: Sequence[AnnotatedNote], share: float, seed: int
) -> tuple[list[AnnotatedNote], list[AnnotatedNote]]:
    """The notes to train on, and those to validate on. Copies of a note stay on one side."""
    texts = list(dict.fromkeys(note.text for note in notes))
    if len(texts) < 2:
        raise CorpusError("the corpus has too few notes to hold any out")
    held = set(random.Random(seed).sample(texts, max(int(share * len(texts)), 1)))
    return [note for note in notes if note.text not in held], [note for note in notes if note.text in held]


def strict_f1(network: torch.nn.Module, model: NerModel, notes: Sequence[AnnotatedNote]) -> float:
    forward = PaddedForward(model, next(network.parameters()).device, network)
    recognizer = Recognizer(model, TorchBatches("torch", forward, _BATCH_TOKENS))
    *_, right = judged(recognizer.predict([note.text for note in notes], Stopwatch()), notes, model.tags.labels)
    return 2 * int(right.sum()) / (len(right) + sum(len(note.mentions) for note in notes))
