"""Runs a network in training on whole notes, and scores it on those that it doesn't learn from."""

import random
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from notesieve.consumer.ner.backends.torch_batches import TorchBatches
from notesieve.consumer.ner.backends.torch_padded import PaddedForward
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.recognizer import Prediction, Recognizer
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote, Mention
from notesieve.measures.samples import judged
from notesieve.shared.errors import CorpusError

_BATCH_TOKENS = 2048


def hold_out(
    notes: Sequence[AnnotatedNote], share: float, seed: int
) -> tuple[list[AnnotatedNote], list[AnnotatedNote]]:
    """Returns the notes to train on, and those to validate on. Copies of a note stay on one side."""
    texts = list(dict.fromkeys(note.text for note in notes))
    if len(texts) < 2:
        raise CorpusError("the corpus has too few notes to hold any out")
    held = set(random.Random(seed).sample(texts, max(int(share * len(texts)), 1)))
    return [note for note in notes if note.text not in held], [note for note in notes if note.text in held]


def found_mentions(network: torch.nn.Module, model: NerModel, notes: Sequence[AnnotatedNote]) -> list[list[Mention]]:
    """Returns what the network finds in each note."""
    by_note = []
    for prediction in _predictions(network, model, notes):
        by_text: list[list[Mention]] = [[] for _ in prediction.chunk.texts]
        for text, start, end, label in np.stack([*prediction.places(), prediction.spans.label], axis=1).tolist():
            by_text[text].append(Mention(start, end, model.tags.labels[label]))
        by_note += by_text
    return by_note


def strict_f1(network: torch.nn.Module, model: NerModel, notes: Sequence[AnnotatedNote]) -> float:
    *_, right = judged(_predictions(network, model, notes), notes, model.tags.labels)
    return 2 * int(right.sum()) / (len(right) + sum(len(note.mentions) for note in notes))


def _predictions(network: torch.nn.Module, model: NerModel, notes: Sequence[AnnotatedNote]) -> Iterator[Prediction]:
    forward = PaddedForward(model, next(network.parameters()).device, network)
    recognizer = Recognizer(model, TorchBatches("torch", forward, _BATCH_TOKENS))
    return recognizer.predict([note.text for note in notes], Stopwatch())
