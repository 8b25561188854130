"""Writes answers to the feedback topic."""

import threading
from datetime import UTC, datetime

from confluent_kafka import KafkaError, KafkaException, Message

from notesieve.shared.encodings.events import encoder_for
from notesieve.shared.events import Answer
from notesieve.shared.kafka import create_producer, failure, require_topics
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import FeedbackEvent

_DELIVERY_MS = 10_000  # a reviewer is waiting


class FeedbackWriter:
    """Each call returns the record once the broker has it, or raises."""

    def __init__(self, settings: Settings) -> None:
        self._topic = settings.feedback_topic
        self._encoder = encoder_for(settings, self._topic, FeedbackEvent)
        self._producer = create_producer(settings, {"linger.ms": 0, "message.timeout.ms": _DELIVERY_MS})
        self._lock = threading.Lock()
        require_topics(self._producer, [self._topic], settings.broker_timeout)

    def answer(self, entity_id: str, reviewer: str, answer: Answer) -> Message:
        event = FeedbackEvent(entity_id=entity_id, reviewer=reviewer, time=datetime.now(UTC), answer=answer)
        return self._write(entity_id, self._encoder.encode(event))

    def withdraw(self, entity_id: str) -> Message:
        """A tombstone, which compaction understands too."""
        return self._write(entity_id, None)

    def _write(self, entity_id: str, value: bytes | None) -> Message:
        reports: list[tuple[KafkaError | None, Message]] = []
        try:
            with self._lock:
                self._producer.produce(self._topic, value, entity_id, on_delivery=lambda *told: reports.append(told))
                while not reports:
                    self._producer.poll(1)
            error, record = reports[0]
            if error is not None:
                raise KafkaException(error)
        except KafkaException as raised:
            raise failure(raised.args[0], "save the answer") from None
        return record
