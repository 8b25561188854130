"""How a CPU runs the encoder: one single-threaded stream for each core, each with a small batch of windows.

The windows of a batch are equally long. So there is no padding, and no sum can depend on a note's batch-mates.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.windows import Windows

# From ids and types, each (windows, length), gives (windows, length, tags). Many threads call it at once.
ReadBatch = Callable[[Ints, Ints], Floats]


class Streams:
    def __init__(self, name: str, read: ReadBatch, threads: int, token_budget: int = 0) -> None:
        """With no budget, each window is read alone."""
        self.name = name
        self._read, self._threads, self._token_budget = read, threads, token_budget
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="encoder")

    def logits(self, windows: Windows) -> Floats:
        batches = list(_equally_long(windows, self._token_budget))
        waiting = iter(enumerate(batches))  # each stream takes its next batch from this one iterator
        done: dict[int, Floats] = {}

        def drain() -> None:
            for number, positions in waiting:
                done[number] = self._read(windows.ids[positions], windows.types[positions])

        for stream in [self._pool.submit(drain) for _ in range(self._threads)]:
            stream.result()
        logits = np.empty((len(windows.ids), done[0].shape[-1]), dtype=np.float32)
        for number, positions in enumerate(batches):
            logits[positions] = done[number]
        return logits


def _equally_long(windows: Windows, token_budget: int) -> Iterator[Ints]:
    """Each batch's positions, as (windows, length). The longest come first, so that the streams finish together."""
    lengths = windows.lengths
    for length in np.unique(lengths)[::-1].tolist():
        positions = windows.bounds[:-1][lengths == length, None] + np.arange(length)
        size = max(token_budget // length, 1)
        for first in range(0, len(positions), size):
            yield positions[first : first + size]
