"""How a CPU runs the encoder: one single-threaded stream for each core, and one window a call.

So there is no padding, and neither an int8 scale nor a product's rounding can depend on a note's batch-mates.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.ner.windows import Windows

# From one window's ids and types, gives (positions, tags). Many threads call it at once.
ReadWindow = Callable[[Ints, Ints], Floats]


class Streams:
    def __init__(self, name: str, read: ReadWindow, threads: int) -> None:
        self.name = name
        self._read, self._threads = read, threads
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="encoder")

    def logits(self, windows: Windows) -> Floats:
        done: dict[int, Floats] = {}
        # Longest first, so that the streams finish together. Each takes its next window from this one iterator.
        waiting = iter(np.argsort(-windows.lengths).tolist())

        def drain() -> None:
            for row in waiting:
                start, stop = windows.bounds[row : row + 2]
                done[row] = self._read(windows.ids[start:stop], windows.types[start:stop])

        for stream in [self._pool.submit(drain) for _ in range(self._threads)]:
            stream.result()
        return np.concatenate([done[row] for row in range(len(done))])
