"""A session is one membership of the sinks' group. It claims partitions, and stores each batch with its positions.

Kafka only shares out the partitions. Where to read, and who may write, is settled in the database. So after any failure
a session is simply dropped, and the next one starts from what the database holds.
"""

import time
import uuid
from functools import partial

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from notesieve.shared.encodings.events import EventReader
from notesieve.shared.kafka import ends_reading, failure, group_consumer, require_topics
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.topic_id import TopicId
from notesieve.sink import offsets
from notesieve.sink.cursor import Cursor, Loss
from notesieve.sink.database import Database
from notesieve.sink.metrics import Health, Metrics
from notesieve.sink.offsets import Partition
from notesieve.sink.store import store

log = get_logger(__name__)

_BATCH_BYTES = 2_000_000
_BATCH_SECONDS = 0.25
_IDLE_CHECK_SECONDS = 2.0
_STRATEGY = "partition.assignment.strategy"


class Session:
    """Close a session when it is done, so that it leaves its group."""

    def __init__(self, settings: Settings, group: str, database: Database, metrics: Metrics, health: Health) -> None:
        self._settings = settings
        self._database = database
        self._metrics = metrics
        self._health = health
        self._reader = EventReader(settings)
        self._owner = uuid.uuid4().hex
        self._topic_ids = {topic: TopicId(settings, topic) for topic in (settings.strong_topic, settings.weak_topic)}
        self._cursors: dict[Partition, Cursor] = {}
        self._check_due = 0.0
        # `_assigned` needs the default, cooperative strategy, whatever a shared settings file chooses for the workers.
        properties = {name: value for name, value in settings.kafka.items() if not name.endswith(_STRATEGY)}
        self._consumer = group_consumer(settings.model_copy(update={"kafka": properties}), group)

    def close(self) -> None:
        self._consumer.close()
        self._metrics.lag.clear()

    def run(self, stop_at_end: bool) -> None:
        require_topics(self._consumer, self._topic_ids, self._settings.broker_timeout)
        if not self._await_topics():
            return
        self._consumer.subscribe(list(self._topic_ids), on_assign=self._assigned, on_revoke=self._revoked)
        while not self._health.stopping:
            self._health.beat()
            self._read_batch()
            moved = {key: cursor for key, cursor in self._cursors.items() if cursor.position != cursor.stored}
            if (moved or time.monotonic() > self._check_due) and self._await_topics():
                self._store(moved)
            self._report_lag()
            if stop_at_end and self._cursors and all(cursor.is_at_end for cursor in self._cursors.values()):
                return

    def _read_batch(self) -> None:
        closing, size = time.monotonic() + _BATCH_SECONDS, 0
        while size < _BATCH_BYTES and (seconds := closing - time.monotonic()) > 0:
            if (record := self._consumer.poll(seconds)) is not None:
                self._read(record)
                size += len(record)
        for cursor in self._cursors.values():
            cursor.give_up_stale()

    def _read(self, record: Message) -> None:
        partition, error = (record.topic() or "", record.partition() or 0), record.error()
        if error is not None and error.code() != KafkaError._PARTITION_EOF:
            if ends_reading(error):
                raise failure(error, "read the result topics")
            log.warning("consumer_error", code=error.name(), message=error.str())
        elif cursor := self._cursors.get(partition):
            if error is None:
                cursor.read(record.offset() or 0, record.value(), lambda: self._watermarks(partition)[0])
            else:
                cursor.reach_end(record.offset() or 0, lambda: self._watermarks(partition)[0])

    def _store(self, moved: dict[Partition, Cursor]) -> None:
        """With nothing to store, it shows that the database still answers."""
        events = [event for cursor in moved.values() for event in cursor.events]
        moves = {partition: (cursor.stored, cursor.position) for partition, cursor in moved.items()}
        with self._database.transaction() as connection:
            offsets.advance(connection, moves, self._owner)
            store(connection, events)
        for cursor in moved.values():
            cursor.mark_stored()
        self._metrics.events.inc(len(events))
        self._metrics.entities.inc(sum(len(event.entities) for event in events))
        self._health.problem = None
        self._check_due = time.monotonic() + _IDLE_CHECK_SECONDS

    def _await_topics(self) -> bool:
        """It is asked between reading and storing, so no position is from another topic. It returns False on a stop."""
        while not all(topic_id.confirm() for topic_id in self._topic_ids.values()):
            if self._health.stopping:
                return False
            self._health.problem = "no broker answers, or a result topic is gone"
            self._health.beat()
            time.sleep(1)
        return True

    def _assigned(self, consumer: Consumer, assigned: list[TopicPartition]) -> None:
        partitions = sorted((each.topic, each.partition) for each in assigned)
        with self._database.transaction() as connection:
            claimed = {
                partition: offsets.claim(connection, partition, self._topic_ids[partition[0]].value, self._owner)
                for partition in partitions
            }
        self._cursors |= {
            key: Cursor(position, partial(self._lose, key), self._reader) for key, position in claimed.items()
        }
        starts = {key: OFFSET_BEGINNING if each.start is None else each.start for key, each in claimed.items()}
        consumer.incremental_assign([TopicPartition(*partition, start) for partition, start in starts.items()])
        if partitions:
            log.info("partitions_assigned", partitions=partitions)

    def _revoked(self, _consumer: Consumer, revoked: list[TopicPartition]) -> None:
        """It is called for lost partitions too.

        What was read from them and not stored, their next owner reads again.
        """
        partitions = sorted((each.topic, each.partition) for each in revoked)
        for topic, number in partitions:
            self._cursors.pop((topic, number), None)
            self._metrics.lag.remove_by_labels({"topic": topic, "partition": str(number)})
        if partitions:
            log.info("partitions_revoked", partitions=partitions)

    def _lose(self, partition: Partition, reason: Loss, first: int, count: int) -> None:
        log.error("records_lost", reason=reason, topic=partition[0], partition=partition[1], first=first, count=count)
        self._metrics.lost.labels(reason).inc(count)

    def _report_lag(self) -> None:
        for partition, cursor in self._cursors.items():
            low, high = self._watermarks(partition)
            if high >= 0:
                self._metrics.lag.labels(*partition).set(max(high - max(cursor.stored.next_offset or 0, low), 0))

    def _watermarks(self, partition: Partition) -> tuple[int, int]:
        """They are as of the last fetch, and negative before the first."""
        return self._consumer.get_watermark_offsets(TopicPartition(*partition), cached=True)
