"""Runs windows through a torch network in batches under a token budget, or one at a time."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.backends.streams import ReadBatch
from notesieve.consumer.ner.windows import Windows, batches, packed_batches

logger = logging.getLogger(__name__)

# Gives (positions, tags) for one batch, on the device, without waiting for the device.
Forward = Callable[[Windows], torch.Tensor]

# The attention kernels give each window a place along one axis of CUDA's grid, which has no more.
MOST_WINDOWS = 65_535


@dataclass(frozen=True)
class TorchBatches:
    """Serves a forward that pads: windows are sorted by length, and the budget counts the padding."""

    name: str
    forward: Forward
    token_budget: int

    def logits(self, windows: Windows) -> Floats:
        taken = [windows.take(rows) for rows in batches(windows.lengths, self.token_budget)]
        outputs = _computed(self.forward, (batch for batch, _ in taken))
        logits = np.empty_like(outputs)
        logits[np.concatenate([positions for _, positions in taken])] = outputs
        return logits


@dataclass(frozen=True)
class PackedBatches:
    """Serves a forward that doesn't pad: windows stay in their order, and the budget counts real tokens."""

    name: str
    forward: Forward
    token_budget: int
    window_budget: int = MOST_WINDOWS

    def logits(self, windows: Windows) -> Floats:
        return _computed(self.forward, packed_batches(windows, self.token_budget, self.window_budget))


def _computed(forward: Forward, all_batches: Iterable[Windows]) -> Floats:
    """Every batch, and the copy of its logits into pinned memory, is queued before the host waits for any."""
    with torch.inference_mode():
        outputs = [output for batch in all_batches for output in _queued(forward, batch)]
        copies = [output.to("cpu", non_blocking=True) for output in outputs]
    _wait_for(outputs[0].device)
    return np.concatenate([copy.numpy() for copy in copies])


def _queued(forward: Forward, batch: Windows) -> list[torch.Tensor]:
    """A batch that runs out of memory is halved until it fits."""
    count = len(batch.bounds) - 1
    try:
        return [forward(batch).float()]
    except torch.OutOfMemoryError:
        if count == 1:
            raise
    # Outside the handler, whose traceback would keep the failed batch's tensors alive.
    _warn_once_of_memory()
    return _queued(forward, batch.run(0, count // 2)) + _queued(forward, batch.run(count // 2, count))


@cache
def _warn_once_of_memory() -> None:
    logger.warning("the GPU ran out of memory, so batches are being split, which is slow: lower batch_tokens")


def _wait_for(device: torch.device) -> None:
    if device.type == "cuda":
        done = torch.cuda.Event(blocking=True)  # it sleeps, where a stream's `synchronize` would spin on a core
        done.record(torch.cuda.current_stream(device))
        done.synchronize()


def torch_reader(forward: Forward) -> ReadBatch:
    def read(ids: Ints, types: Ints) -> Floats:
        if torch.get_num_threads() > 1:
            torch.set_num_threads(1)  # threads that have already used torch keep their own number
        with torch.inference_mode():
            windows = Windows(ids.ravel(), types.ravel(), np.arange(len(ids) + 1) * ids.shape[1])
            return forward(windows).numpy().reshape(*ids.shape, -1)

    return read


def to_device(array: np.ndarray, device: torch.device) -> torch.Tensor:
    return staged(array, device).to(device, non_blocking=True)


def staged(array: np.ndarray, device: torch.device) -> torch.Tensor:
    """A copy from pinned memory doesn't wait for queued work, and torch reuses that memory only once it is read."""
    tensor = torch.from_numpy(array)
    return tensor.pin_memory() if device.type == "cuda" else tensor


def precision_on(device: torch.device) -> torch.dtype:
    return torch.float16 if device.type == "cuda" else torch.float32
