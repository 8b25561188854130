"""Counts time by stage."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

# `encode` runs beside the others, and a pool adds up its processes, so their sum can exceed the time that passed.
STAGES = (
    "tokenize",
    "encode",
    "decode",
    "features",
    "verdicts",
    "terms",
    "context",
    "attributes",
    "concepts",
    "summary",
)


class Stopwatch:
    def __init__(self, checkpoint: Callable[[], None] = lambda: None) -> None:
        """`checkpoint` is called before each slice of work, and may raise to end the work there."""
        self.seconds = dict.fromkeys(STAGES, 0.0)
        self.checkpoint = checkpoint

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.checkpoint()
        started = time.perf_counter()
        yield
        self.add({name: time.perf_counter() - started})

    def add(self, seconds: Mapping[str, float]) -> None:
        for name, more in seconds.items():
            self.seconds[name] = self.seconds.get(name, 0.0) + more
