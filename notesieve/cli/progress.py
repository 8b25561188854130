"""Progress of long steps on stderr, with the time left: bars on a terminal, and a line for each tenth in a log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Protocol

from rich.console import Console
from rich.progress import Progress, TaskID, TextColumn


class Show(Protocol):
    def __call__(self, step: str, share_done: float, remark: str = "") -> None: ...


@dataclass
class _Step:
    bar: TaskID
    first_share: float  # not zero where a run was resumed
    started: float
    tenth: int = -1

    def time_left(self, share_done: float) -> str:
        if not self.first_share < share_done < 1:
            return ""
        seconds = (time.monotonic() - self.started) * (1 - share_done) / (share_done - self.first_share)
        return f"({timedelta(seconds=round(seconds))} left)"


@contextmanager
def progress_bars() -> Iterator[Show]:
    console = Console(stderr=True, highlight=False)
    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[remark]}"))
    steps: dict[str, _Step] = {}
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(step: str, share_done: float, remark: str = "") -> None:
            if step not in steps:
                steps[step] = _Step(bars.add_task(step, total=1, remark=remark), share_done, time.monotonic())
            state = steps[step]
            bars.update(state.bar, completed=share_done, remark=remark)
            if not console.is_terminal and state.tenth != int(10 * share_done):
                state.tenth = int(10 * share_done)
                console.print(*filter(None, (f"{step}: {share_done:.0%}", remark, state.time_left(share_done))))

        yield show
