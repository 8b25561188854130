"""Any token-classification model, as transformers runs it. On a CPU this is the reference for the fast paths."""

from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel

from notesieve.consumer.ner.backends.torch_batches import precision_on, to_device
from notesieve.consumer.ner.model import NerModel
from notesieve.consumer.ner.networks.loading import load_network
from notesieve.consumer.ner.windows import Windows

# cuDNN's attention is left out, as it builds and keeps a plan for each shape, and nearly every batch has a new one.
_GPU_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
_ALWAYS_MASKED = "sdpa_always_masked"


class PaddedForward:
    def __init__(self, model: NerModel, device: torch.device, network: Any = None) -> None:
        """`network` stands in for the weights in the model's folder."""
        self.network = (network or load_network(model, precision_on(device))).to(device).eval()
        self._model, self._device = model, device
        if network is None and device.type != "cpu":
            _always_mask(self.network)

    def __call__(self, windows: Windows) -> torch.Tensor:
        with nullcontext() if self._device.type == "cpu" else sdpa_kernel(_GPU_KERNELS):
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


def _always_mask(network: torch.nn.Module) -> None:
    """Left alone, transformers reads each batch's mask back to see if it can be dropped, which waits for the GPU."""

    def mask(*arguments: Any, **options: Any) -> Any:
        never_dropped = {"allow_is_causal_skip": False, "allow_is_bidirectional_skip": False}
        return AttentionMaskInterface()["sdpa"](*arguments, **options | never_dropped)

    AttentionInterface.register(_ALWAYS_MASKED, AttentionInterface()["sdpa"])
    AttentionMaskInterface.register(_ALWAYS_MASKED, mask)
    for module in network.modules():
        if isinstance(module, PreTrainedModel) and module.config._attn_implementation == "sdpa":
            module.set_attn_implementation(_ALWAYS_MASKED)
