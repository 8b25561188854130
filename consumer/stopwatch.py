"""Time by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

# `encode` runs beside the others, so their sum can be more than the time that passed.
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
    def __init__(self) -> None:
        self.seconds = dict.fromkeys(STAGES, 0.0)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[name] += time.perf_counter() - started
