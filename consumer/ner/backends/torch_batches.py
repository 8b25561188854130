"""Runs windows through a torch network in batches under a token budget, or one at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends.streams import ReadWindow
from notesieve.consumer.ner.windows import Windows, batches

# Gives (positions, tags) for one batch, on the device.
Forward = Callable[[Windows], torch.Tensor]


@dataclass(frozen=True)
class TorchBatches:
    name: str
    forward: Forward
    token_budget: int

    def logits(self, windows: Windows) -> Floats:
        """Every batch is queued on the device before any is read back, so the host waits only once."""
        with torch.inference_mode():
            done = [part for rows in batches(windows.lengths, self.token_budget) for part in self._run(windows, rows)]
            outputs = torch.cat([output for _, output in done]).float().cpu().numpy()
        logits = np.empty_like(outputs)
        logits[np.concatenate([positions for positions, _ in done])] = outputs
        return logits

    def _run(self, windows: Windows, rows: Ints) -> list[tuple[Ints, torch.Tensor]]:
        batch, positions = windows.take(rows)
        try:
            return [(positions, self.forward(batch))]
        except torch.OutOfMemoryError:
            if len(rows) == 1:
                raise
        # Outside the handler, whose traceback would keep the failed batch's tensors alive.
        return [part for half in np.array_split(rows, 2) for part in self._run(windows, half)]


def torch_reader(forward: Forward) -> ReadWindow:
    def read(ids: Ints, types: Ints) -> Floats:
        if torch.get_num_threads() > 1:
            torch.set_num_threads(1)  # threads that have already used torch keep their own number
        with torch.inference_mode():
            return forward(Windows(ids, types, np.array([0, len(ids)]))).numpy()

    return read


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """From pinned memory, so that the copy doesn't wait for the work that is already queued."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory().to(device, non_blocking=True) if device.type == "cuda" else tensor


def precision_on(device: torch.device) -> torch.dtype:
    return torch.float16 if device.type == "cuda" else torch.float32
