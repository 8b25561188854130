"""Sends notes to Kafka, and confirms each one."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Self

from confluent_kafka import KafkaError, KafkaException, Message

from notesieve.producer.revisions import RevisionClock
from notesieve.shared.encodings.events import encoder_for
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.kafka import await_broker, create_producer, failure, require_topics
from notesieve.shared.keys import note_key
from notesieve.shared.settings import Settings

_PROPERTIES = {
    # The broker's limit of about 1 MB applies after compression, under which the longest notes of prose fit.
    "compression.type": "zstd",
    "message.max.bytes": 16 * 2**20,  # any valid note, so that it is the topic's limit that decides
    "batch.size": 512 * 2**10,  # so that notes which each fit are never refused together
    "linger.ms": 2,
}

Confirm = Callable[[NotesieveError | None], None]


class NoteRefused(NotesieveError):
    """The broker won't take this note, though it may take the next."""


class Publisher:
    """Sends notes to the notes topic, from any thread. Leaving the `with` block waits for every answer."""

    def __init__(self, settings: Settings, delivery_seconds: float = 120) -> None:
        await_broker(settings)
        self._topic = settings.notes_topic
        self._encoder = encoder_for(settings, self._topic, Note)
        self._producer = create_producer(settings, {**_PROPERTIES, "message.timeout.ms": int(delivery_seconds * 1000)})
        require_topics(self._producer, [self._topic], settings.broker_timeout)
        self._clock = RevisionClock()
        self._in_order = threading.Lock()
        self._closing = threading.Event()
        self._poller = threading.Thread(target=self._poll, name="deliveries", daemon=True)
        self.fatal: NotesieveError | None = None  # once set, this producer will deliver nothing more

    def __enter__(self) -> Self:
        self._poller.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._closing.set()
        self._poller.join()
        if kind is not None and not issubclass(kind, Exception):  # Ctrl-C
            self._producer.purge()
        while len(self._producer):
            self._serve(0.05)

    def send(self, note: Note, confirm: Confirm, *, key: bytes | None = None, header: str | None = None) -> None:
        """`confirm` is called once, maybe on another thread: with None when Kafka has the note, or with why not."""
        value = self._encoder.encode(note)
        report = partial(self._report, confirm, len(value))
        key = key or note_key(note)
        headers: dict[str, str | bytes | None] = {header: b""} if header else {}
        with self._in_order:
            timestamp = self._clock.stamp(note)
            while True:
                try:
                    self._producer.produce(
                        self._topic, value, key, timestamp=timestamp, headers=headers, on_delivery=report
                    )
                except BufferError:
                    time.sleep(0.01)
                    continue
                except KafkaException as error:
                    report(error.args[0], None)
                return

    def _poll(self) -> None:
        while not self._closing.is_set():
            self._serve(0.1)

    def _serve(self, seconds: float) -> None:
        try:
            self._producer.poll(seconds)
        except KafkaException as error:  # the notes in flight still get their reports
            self.fatal = failure(error.args[0], f"write to the topic {self._topic}")

    def _report(self, confirm: Confirm, size: int, error: KafkaError | None, _record: Message | None) -> None:
        if error is None:
            confirm(None)
        elif error.code() in (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE):
            advice = f"raise max.message.bytes on the topic {self._topic}"
            confirm(NoteRefused(f"Kafka refused the note as too large ({size:,} bytes before compression): {advice}"))
        else:
            confirm(failure(error, f"write to the topic {self._topic}"))
