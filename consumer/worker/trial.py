"""Keeps a suspect's trial fair: an attempt counts against a record only where nothing else explains its end.

| What else could explain it | What rules it out |
|---|---|
| The worker can serve no note, or none of that size | It first serves a plain one |
| The pool's children die whatever they serve | A suspect is served in the main process, as the plain note is |
| Something kills the worker soon after every start | Before the last attempt, it must outlive a random wait |
| The worker was asked to stop | The attempt is taken back as soon as the request comes |
"""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from notesieve.consumer.isolation import check_pipeline
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.commit import Sink
from notesieve.consumer.worker.health import Health
from notesieve.consumer.worker.quarantine import Batch
from notesieve.consumer.worker.records import Record
from notesieve.shared.errors import NotesieveError
from notesieve.shared.logs import get_logger

log = get_logger(__name__)

_WAIT_SECONDS = (1.0, 2.0)  # random, so that no kill at a fixed delay keeps falling on the attempt
_SIZE_FACTOR, _SPARE_CHARACTERS = 1.25, 2000  # notes of one length differ in what they take
_TICK_SECONDS = 0.05


class Trial:
    def __init__(self, sink: Sink, health: Health) -> None:
        self._sink = sink
        self._health = health
        self._rehearsed: Record | None = None

    def is_ready_for(self, batch: Batch, pipeline: Pipeline) -> bool:
        """A rehearsal takes a turn of the loop by itself, so that the attempt has all of its own time."""
        record = batch.records[0]
        if batch.is_last_attempt and record is not self._rehearsed:
            self._rehearse(record, pipeline)
            self._rehearsed = record
            return False
        if batch.is_suspect:
            check_pipeline(pipeline)
        return True

    @contextmanager
    def traced(self, batch: Batch) -> Iterator[None]:
        """Leaves a trace in the offsets, if the batch needs one, that outlives a crash inside the block."""
        if not (trace := batch.offsets_before()):
            yield
            return
        self._sink.commit([], trace, batch.membership)
        # The block may be deep in native code when a stop is asked for, and be killed before it hears of it.
        done = threading.Event()
        watcher = threading.Thread(target=self._withdraw_on_stop, args=(batch, done), name="trial", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
        if survived := batch.offsets_survived():
            self._sink.commit([], survived, batch.membership)

    def _rehearse(self, record: Record, pipeline: Pipeline) -> None:
        characters = int(len(record.value or b"") * _SIZE_FACTOR) + _SPARE_CHARACTERS
        log.warning("rehearsing", partition=record.partition, offset=record.offset, characters=characters)
        check_pipeline(pipeline, characters, Stopwatch(self._health.heed_stop))
        until = time.monotonic() + random.uniform(*_WAIT_SECONDS)
        while time.monotonic() < until and not self._health.stopping:
            self._health.beat()
            time.sleep(_TICK_SECONDS)

    def _withdraw_on_stop(self, batch: Batch, done: threading.Event) -> None:
        while not (self._health.stopping or done.wait(_TICK_SECONDS)):
            pass
        # An orchestrator also asks a worker to stop because it hangs, and that attempt must count.
        if self._health.stopping and self._health.why_not_live() is None:
            with suppress(NotesieveError):
                self._sink.commit([], batch.offsets_untouched(), batch.membership)
