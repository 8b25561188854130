"""Bounds a batch by the time that it will take, so that a slow model neither loses its group nor delays a stop."""

import time
from collections.abc import Sequence

from notesieve.consumer.worker.records import Record
from notesieve.shared.kafka import user_properties
from notesieve.shared.settings import Settings

_DEFAULT_POLL_INTERVAL_MS = 300_000
_SHARE_OF_DEADLINE = 0.25


class Pace:
    def __init__(self, settings: Settings, processes: int) -> None:
        poll_ms = user_properties(settings, "consumer").get("max.poll.interval.ms", "")
        poll_seconds = (int(poll_ms) if poll_ms.isdecimal() else _DEFAULT_POLL_INTERVAL_MS) / 1000
        self.wait = settings.batch_wait_ms / 1000
        self._target = _SHARE_OF_DEADLINE * min(poll_seconds, settings.batch_timeout, settings.shutdown_timeout)
        self._most_records = _limit(settings, "batch_records", processes)
        self._most_bytes = self._budget = _limit(settings, "batch_bytes", processes)
        self._running: tuple[float, int] | None = None  # when the batch in hand started, and its bytes

    def is_full(self, records: int, size: int) -> bool:
        return records >= self._most_records or size >= self._budget

    def start_clock(self, waiting: Sequence[Record]) -> list[Record]:
        """Returns the first of the waiting records that fill a batch, and always at least one."""
        batch, size = [], 0
        for record in waiting:
            batch.append(record)
            size += len(record.value or b"")
            if self.is_full(len(batch), size):
                break
        self._running = (time.monotonic(), size)
        return batch

    def stop_clock(self) -> None:
        if self._running is None:
            return
        (start, size), self._running = self._running, None
        elapsed = time.monotonic() - start
        if elapsed > self._target:
            self._budget = max(1, min(self._budget, int(size * self._target / elapsed)))
        elif elapsed < self._target / 2:
            self._budget = min(self._most_bytes, max(self._budget, 2 * size))


def _limit(settings: Settings, name: str, processes: int) -> int:
    """A default is for each process, so that all have work. A limit that was given is for the whole batch."""
    limit: int = getattr(settings, name)
    return limit if name in settings.model_fields_set else limit * processes
