"""Remembers the logits of recent windows, since much of a clinical note is copied from earlier ones."""

import hashlib
from collections import OrderedDict
from itertools import pairwise

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.backends import Backend
from notesieve.consumer.ner.windows import Windows

_ENTRY_OVERHEAD_BYTES = 300  # the key, the array's header and the dictionary's slot


class CachedBackend:
    """Keys are hashes of exactly what the encoder reads, so a hit gives what the encoder would. No text is kept."""

    def __init__(self, backend: Backend, capacity_bytes: int) -> None:
        self.name = backend.name
        self.hits = self.misses = 0
        self._backend = backend
        self._free_bytes = capacity_bytes
        self._enabled = capacity_bytes > 0
        self._entries: OrderedDict[bytes, Floats] = OrderedDict()

    def logits(self, windows: Windows) -> Floats:
        if not self._enabled:
            self.misses += len(windows.lengths)
            return self._backend.logits(windows)
        inputs = np.stack([windows.ids, windows.types], axis=1).astype(np.int32)
        keys = [
            hashlib.blake2b(inputs[start:stop].data, digest_size=16).digest()
            for start, stop in pairwise(windows.bounds.tolist())
        ]
        new = {key: row for row, key in enumerate(keys) if key not in self._entries}
        if new:
            missed, _ = windows.take(np.array(list(new.values())))
            for key, computed in zip(new, np.split(self._backend.logits(missed), missed.bounds[1:-1]), strict=True):
                self._entries[key] = computed.copy()  # a view would keep its whole batch alive
                self._free_bytes -= computed.nbytes + _ENTRY_OVERHEAD_BYTES
        self.hits += len(keys) - len(new)
        self.misses += len(new)

        logits = np.concatenate([self._entries[key] for key in keys])
        for key in keys:
            self._entries.move_to_end(key)
        while self._free_bytes < 0:
            self._free_bytes += self._entries.popitem(last=False)[1].nbytes + _ENTRY_OVERHEAD_BYTES
        return logits
