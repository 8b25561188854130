"""Any token-classification model, as transformers runs it. On a CPU this is the reference for the fast paths."""

from typing import Any

import numpy as np
import torch

from notesieve.consumer.ner.backends.torch_batches import precision_on, to_device
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.loading import load_network
from notesieve.consumer.ner.windows import Windows


class PaddedForward:
    def __init__(self, model: NerModel, device: torch.device, network: Any = None) -> None:
        """`network` stands in for the weights in the model's folder."""
        self.network = (network or load_network(model, precision_on(device))).to(device).eval()
        self._model, self._device = model, device

    def __call__(self, windows: Windows) -> torch.Tensor:
        logits: torch.Tensor = self.network(**padded_inputs(windows, self._model, self._device)).logits
        real = np.flatnonzero(windows.padded(np.ones_like(windows.ids), 0))
        return logits.flatten(0, 1)[to_device(real, self._device)]


def padded_inputs(windows: Windows, model: NerModel, device: torch.device) -> dict[str, torch.Tensor]:
    inputs = {
        "input_ids": windows.padded(windows.ids, model.config.get("pad_token_id") or 0),
        "attention_mask": windows.padded(np.ones_like(windows.ids), 0),
    }
    if model.framing.word_shapes:
        inputs["token_type_ids"] = windows.padded(windows.types, 0)
    return {name: to_device(value, device) for name, value in inputs.items()}
