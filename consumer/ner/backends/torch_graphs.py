"""Replays the packed encoder as CUDA graphs, so that a batch costs the host one launch and not one for each kernel.

That matters most beside busy Python threads, as every launch gives up the interpreter's lock and must win it back.
A graph has one shape, so a batch is filled up to the next of a few sizes, its bucket.
"""

import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from notesieve.consumer.ner.backends.probe import Probe
from notesieve.consumer.ner.backends.torch_batches import MOST_WINDOWS, PackedBatches, staged, to_device
from notesieve.consumer.ner.backends.torch_packed import PackedForward
from notesieve.consumer.ner.windows import Windows

_BUCKETS = 16
_TILE = 256  # tokens: sizes are multiples of the rows that a matrix kernel takes at a time
# In notes, a window averages 43 to 59 tokens. More room would only give the attention kernel empty windows to skip.
_TOKENS_A_WINDOW = 40
_NO_WINDOWS = Windows(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(1, np.int64))


@dataclass(frozen=True)
class Bucket:
    tokens: int
    longest: int  # the most tokens in one window

    @property
    def windows(self) -> int:
        """A batch may have this many windows of its own."""
        return min(math.ceil(self.tokens / _TOKENS_A_WINDOW), MOST_WINDOWS - self._fillers)

    @property
    def _fillers(self) -> int:
        return math.ceil(self.tokens / self.longest)

    def holds(self, batch: Windows) -> bool:
        return len(batch.ids) <= self.tokens and len(batch.bounds) - 1 <= self.windows

    def filled(self, batch: Windows) -> NDArray[np.int32]:
        """Lays a batch out for `PackedForward.encode`, in this bucket's one shape.

        Filler windows cover the spare tokens, which attention would otherwise leave unwritten. The rest are empty.
        """
        used, spare_windows = len(batch.ids), self.windows + self._fillers - (len(batch.bounds) - 1)
        filler = np.zeros(self.tokens - used, dtype=np.int32)
        filler_bounds = np.minimum(used + self.longest * np.arange(1, spare_windows + 1), self.tokens)
        return np.concatenate([batch.ids, filler, batch.types, filler, batch.bounds, filler_bounds], dtype=np.int32)


def buckets(token_budget: int, longest: int) -> list[Bucket]:
    """Gives even steps up to the budget, smallest first. Each has room for the longest window."""
    step = _TILE * math.ceil(max(token_budget / _BUCKETS, longest) / _TILE)
    return [Bucket(tokens, longest) for tokens in (*range(step, token_budget, step), max(token_budget, longest))]


@dataclass(frozen=True)
class _Graph:
    bucket: Bucket
    inputs: torch.Tensor
    logits: torch.Tensor
    recording: torch.cuda.CUDAGraph
    forward: PackedForward  # a recording has the addresses of the weights, and doesn't keep them alive


class Replays:
    """Runs a batch through the smallest graph that holds it."""

    def __init__(self, graphs: Sequence[_Graph]) -> None:
        self._graphs = graphs
        self._lock = threading.Lock()

    def __call__(self, batch: Windows) -> torch.Tensor:
        graph = next(graph for graph in self._graphs if graph.bucket.holds(batch))
        inputs = staged(graph.bucket.filled(batch), graph.inputs.device)
        # The graphs share their memory, so these three must be queued with no other replay between them.
        with self._lock:
            graph.inputs.copy_(inputs, non_blocking=True)
            graph.recording.replay()
            return graph.logits[: len(batch.ids)].clone()


def graphed(name: str, forward: PackedForward, token_budget: int, longest: int, probe: Probe) -> PackedBatches:
    """Captures a graph for each bucket, and then runs the probe through every one."""

    def backend(graphs: Sequence[_Graph]) -> PackedBatches:
        return PackedBatches(name, Replays(graphs), graphs[-1].bucket.tokens, graphs[-1].bucket.windows)

    graphs = _captured(forward, buckets(token_budget, longest))
    for graph in graphs:
        probe.check(backend([graph]))
    return backend(graphs)


def _captured(forward: PackedForward, sizes: Sequence[Bucket]) -> list[_Graph]:
    """The largest is captured first, so that the others fit into the memory that it has used."""
    graphs: list[_Graph] = []
    with torch.cuda.device(forward.device):
        pool, stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
        for bucket in reversed(sizes):
            inputs, recording = to_device(bucket.filled(_NO_WINDOWS), forward.device), torch.cuda.CUDAGraph()
            torch.cuda.synchronize()  # the other stream would not wait for that copy
            # This also restores the stream after a failed capture, which some releases of torch don't.
            with torch.cuda.stream(stream):
                forward.encode(inputs, bucket.tokens, bucket.longest)  # cuBLAS can't set itself up during a capture
                # In the default mode, another thread's use of CUDA would fail, and spoil the capture.
                with torch.cuda.graph(recording, pool=pool, stream=stream, capture_error_mode="thread_local"):
                    logits = forward.encode(inputs, bucket.tokens, bucket.longest)
            graphs.insert(0, _Graph(bucket, inputs, logits, recording, forward))
    return graphs
