"""Monte Carlo dropout scores the same spans again and again, with the encoder's dropout left on."""

from collections.abc import Callable, Sequence

import numpy as np
import torch

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends.torch_batches import TorchBatches
from notesieve.consumer.ner.backends.torch_padded import PaddedForward
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.span_features import ner_scores
from notesieve.training.precision import mixed_precision

_BATCH_TOKENS = 1024


def dropout_scores(
    model: NerModel,
    device: str,
    predictions: Sequence[Prediction],
    passes: int,
    on_progress: Callable[[float], None] = lambda share_done: None,
) -> Floats:
    """Returns the scores as (passes, spans)."""
    forward = PaddedForward(model, torch.device(device))
    forward.network.train()
    backend = TorchBatches("dropout", forward, _BATCH_TOKENS)
    torch.manual_seed(0)
    scores = []
    for done, prediction in enumerate(predictions):
        if len(prediction.spans):
            with mixed_precision(torch.device(device)):
                scores.append([_one_pass(model, backend, prediction) for _ in range(passes)])
        on_progress((done + 1) / len(predictions))
    return np.concatenate(scores, axis=1) if scores else np.empty((passes, 0))


def _one_pass(model: NerModel, backend: TorchBatches, prediction: Prediction) -> Floats:
    """Only the windows that hold a span are run."""
    chunk, spans = prediction.chunk, prediction.spans
    ends = chunk.positions[np.concatenate([spans.first, spans.stop - 1])]
    windows, positions = chunk.windows.take(np.unique(np.searchsorted(chunk.windows.bounds, ends, side="right") - 1))
    logits = np.zeros((len(chunk.windows.ids), len(model.tags.columns)), dtype=np.float32)
    logits[positions] = backend.logits(windows)
    return ner_scores(model.tags.probabilities(logits[chunk.positions], chunk.tokens), chunk.tokens, spans)
