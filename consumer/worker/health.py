"""Liveness follows the poll loop. Readiness follows the model, the broker and the Schema Registry."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from notesieve.consumer.worker.errors import Stopped
from notesieve.shared.kafka import broker_answers, create_admin
from notesieve.shared.settings import Settings

_PROBE_SECONDS = 2.0
_PROBE_TIMEOUT = 5.0
_OVERRUN_FACTOR = 3
_SHARE_TO_FINISH = 1 / 3  # of shutdown_timeout: more than a paced batch takes, and it leaves time for one long slice


class Health:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last_beat: float | None = None
        self._call_due: float | None = None
        self._broker_answers = False
        self.model_loaded = False
        self.on_loaded: Callable[[], None] = lambda: None
        self.registry_problem: str | None = None  # while the worker waits for it
        self._stop_asked: float | None = None  # not an Event, whose lock a signal handler could find taken

    def mark_loaded(self) -> None:
        self.on_loaded()
        self.model_loaded = True

    def ask_to_stop(self) -> None:
        self._stop_asked = self._stop_asked or time.monotonic()

    @property
    def stopping(self) -> bool:
        return self._stop_asked is not None

    @property
    def seconds_stopping(self) -> float:
        return 0.0 if self._stop_asked is None else time.monotonic() - self._stop_asked

    @property
    def must_drop_work(self) -> bool:
        return self.seconds_stopping > self._settings.shutdown_timeout * _SHARE_TO_FINISH

    def heed_stop(self) -> None:
        """The stopwatch calls this between slices of work."""
        if self.must_drop_work:
            raise Stopped

    @property
    def has_started(self) -> bool:
        return self._last_beat is not None

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    @contextmanager
    def waiting(self, timeout: float) -> Iterator[None]:
        """The block is a Kafka call that should return within `timeout`. Waiting for a broker is no stall."""
        self._call_due = time.monotonic() + timeout * _OVERRUN_FACTOR
        try:
            yield
        finally:
            self._call_due = None
            self.beat()

    @property
    def client_is_stuck(self) -> bool:
        """`send_offsets_to_transaction` can wait for ever if the group's coordinator dies just then.

        See https://github.com/confluentinc/librdkafka/issues/5511.
        """
        due = self._call_due
        return due is not None and time.monotonic() > due and self._broker_answers

    @property
    def silence(self) -> float:
        """Returns the seconds since the loop last turned, or 0 before it starts, as loading may take any time."""
        return 0.0 if self._last_beat is None else time.monotonic() - self._last_beat

    def why_not_live(self) -> str | None:
        return "the poll loop has stalled" if self.silence > self._settings.batch_timeout else None

    def why_not_ready(self) -> str | None:
        if self.stopping:
            return "stopping"
        if not self.model_loaded:
            return "loading the model"
        return self.registry_problem or (self.why_not_live() if self._broker_answers else "no broker answers")

    @contextmanager
    def watching_broker(self) -> Iterator[None]:
        """Asks rather than waits for errors, since a frozen broker keeps its connections open."""
        done = threading.Event()
        admin = create_admin(self._settings, {"log_level": 0})

        def watch() -> None:
            while not done.wait(_PROBE_SECONDS):
                self._broker_answers = broker_answers(admin, _PROBE_TIMEOUT)

        self._broker_answers = True
        watcher = threading.Thread(target=watch, name="broker-watch", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()
