"""Writes answers to the feedback topic."""

import time
from concurrent.futures import Future

from confluent_kafka import KafkaError, KafkaException, Message

from notesieve.shared.encodings.events import encoder_for
from notesieve.shared.kafka import create_producer, failure, require_topics
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import FeedbackEvent

_POLL_SECONDS = 0.05


class FeedbackWriter:
    """It never gives a record up, since a stalled broker may store one long after the client has stopped waiting."""

    def __init__(self, settings: Settings) -> None:
        self._topic = settings.feedback_topic
        self._encoder = encoder_for(settings, self._topic, FeedbackEvent)
        self._producer = create_producer(settings, {"linger.ms": 0, "message.timeout.ms": 0})
        require_topics(self._producer, [self._topic], settings.broker_timeout)

    def send(self, entity_id: str, event: FeedbackEvent | None) -> Future[Message]:
        """None withdraws the entity's answer with a tombstone, which compaction understands too."""
        delivery: Future[Message] = Future()

        def report(error: KafkaError | None, record: Message) -> None:
            if error is None:
                delivery.set_result(record)
            else:
                delivery.set_exception(failure(error, "save the answer"))

        value = self._encoder.encode(event) if event else None
        try:
            self._producer.produce(self._topic, value, entity_id, on_delivery=report)
        except KafkaException as raised:
            raise failure(raised.args[0], "save the answer") from None
        return delivery

    def has_outcome(self, delivery: Future[Message], within_seconds: float = 0) -> bool:
        """Says whether the broker has stored or refused the record. A delivery moves on only in this call."""
        deadline = time.monotonic() + within_seconds
        self._producer.poll(0)
        while not delivery.done() and time.monotonic() < deadline:
            self._producer.poll(_POLL_SECONDS)
        return delivery.done()
