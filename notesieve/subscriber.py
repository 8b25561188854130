"""Follows topics as an onlooker: committed records only, with no group joined and no offset committed."""

import time
from collections.abc import Sequence

from confluent_kafka import OFFSET_BEGINNING, KafkaException, Message, TopicPartition

from notesieve.shared.kafka import (
    READER_GROUP,
    BrokerError,
    create_consumer,
    end_of,
    failure,
    is_denied,
    require_topics,
)
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import KafkaSettings

log = get_logger(__name__)

_NEW_PARTITIONS_SECONDS = 30.0


class Subscriber:
    """Close it. It misses nothing that is committed after it was made."""

    def __init__(
        self, settings: KafkaSettings, topics: Sequence[str], from_beginning: bool, group: str = READER_GROUP
    ) -> None:
        self._topics = topics
        self._timeout = settings.broker_timeout
        self._assigned: set[tuple[str, int]] = set()
        self._consumer = create_consumer(settings, group)
        try:
            self._assign_new(from_beginning)
        except BaseException:
            self.close()
            raise

    def poll(self, seconds: float) -> Message | None:
        if time.monotonic() >= self._look_due:
            self._look_for_partitions()
        record = self._consumer.poll(seconds)
        if record is None or (error := record.error()) is None:
            return record
        if error.fatal() or is_denied(error):
            raise failure(error, "read from Kafka")
        log.warning("consumer_error", code=error.name())
        return None

    def close(self) -> None:
        self._consumer.close()

    def _look_for_partitions(self) -> None:
        try:
            self._assign_new(from_beginning=True)
        except BrokerError as error:  # the broker is away, and the client reconnects by itself
            log.warning("broker_away", message=str(error))

    def _assign_new(self, from_beginning: bool) -> None:
        self._look_due = time.monotonic() + self._timeout + _NEW_PARTITIONS_SECONDS
        found = require_topics(self._consumer, self._topics, self._timeout)
        new = {(topic, number) for topic, numbers in found.items() for number in numbers} - self._assigned
        starts = [TopicPartition(*each, OFFSET_BEGINNING if from_beginning else self._end_of(*each)) for each in new]
        self._consumer.incremental_assign(starts)
        self._assigned |= new

    def _end_of(self, topic: str, number: int) -> int:
        try:
            return end_of(self._consumer, TopicPartition(topic, number), self._timeout)
        except KafkaException as error:
            raise failure(error.args[0], f"find the end of the topic {topic}") from None
