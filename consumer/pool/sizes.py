"""Decides how many processes a pool has, and how much of a batch each takes at a time."""

import os
from collections.abc import Iterator, Sequence

from notesieve.consumer.ner.backends.cores import usable_cores, usable_memory

LONG_CHARACTERS = 250_000  # the most that a child takes at once, which bounds its memory
_LEAST_CHARACTERS = 8_000  # a smaller share would spend too much of its time on what every call costs
_CPU_CORES_A_CHILD = 2  # the encoder needs the others
_MAIN_BYTES = 2**30  # for the model and the longest note
_CHILD_BYTES = 2**29  # for a child at work and, during a swap of bundles, its successor


def default_processes(threads: int | None, *, on_gpu: bool) -> int:
    if os.name != "posix":
        return 1
    cores = threads or usable_cores()
    wanted = cores if on_gpu else cores // _CPU_CORES_A_CHILD
    return max(min(wanted, (usable_memory() - _MAIN_BYTES) // _CHILD_BYTES), 1)


def shares(lengths: Sequence[int], children: int) -> Iterator[slice]:
    """Cuts notes of these lengths into runs, which shrink towards the end so that the children finish together.

    A note of more than LONG_CHARACTERS is a run by itself.
    """
    start, size, left = 0, 0, sum(lengths)
    for at, length in enumerate(lengths):
        if children and at > start and size + length > _fair_share(left, children):
            yield slice(start, at)
            start, size, left = at, 0, left - size
        size += length
    if lengths:
        yield slice(start, len(lengths))


def _fair_share(characters_left: int, children: int) -> float:
    return min(max(characters_left / (children + 1), _LEAST_CHARACTERS), LONG_CHARACTERS)
