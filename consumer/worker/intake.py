"""Takes batches from the notes topic.

A record is held from its arrival until its offset is committed or its partition is taken away. So an aborted batch
needs no seek: its records are simply taken again.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, replace

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from notesieve.consumer.metrics import Metrics
from notesieve.consumer.worker.pace import Pace
from notesieve.consumer.worker.quarantine import Batch, Mark
from notesieve.consumer.worker.records import Record
from notesieve.shared.kafka import ends_reading, failure
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.topic_id import TopicId

log = get_logger(__name__)

_IDLE_SECONDS = 0.1
_LOOKUP_SECONDS = 2.0
_LAG_SECONDS = _IDLE_CHECK_SECONDS = 1.0


@dataclass(slots=True)
class _Progress:
    position: int | None  # the next offset to commit past; None where the group has never committed
    mark: Mark
    inherited: bool = True


class Intake:
    def __init__(self, consumer: Consumer, settings: Settings, pace: Pace, metrics: Metrics) -> None:
        self._consumer = consumer
        self._topic = settings.notes_topic
        self._is_shadow = settings.shadow is not None
        self._metrics = metrics
        self._pace = pace
        self._held: list[Record] = []
        self._held_bytes = 0
        self._progress: dict[int, _Progress] = {}
        self._unknown: set[int] = set()  # assigned, but their committed offsets are not read yet
        self._topic_id = TopicId(settings, self._topic)
        self._lag_due = self._check_due = 0.0
        consumer.subscribe([self._topic], on_assign=self._assigned, on_revoke=self._revoked, on_lost=self._lost)

    def take(self) -> Batch | None:
        """Returns the next batch, closed by size or by a short wait. Nothing else polls."""
        self._pace.stop_clock()
        self._poll(0 if self._held else _IDLE_SECONDS)
        closing = time.monotonic() + self._pace.wait
        while self._held and not self._pace.is_full(len(self._held), self._held_bytes):
            if not self._poll(max(closing - time.monotonic(), 0)):
                break
        # Read now: by the time of the commit, an evicted member's identity may have been reset to one that passes.
        membership = self._consumer.consumer_group_metadata()
        if not self._topic_is_the_same():
            return None
        self._learn_progress()
        self._skip_what_is_done()
        self._report_lag()
        if self._unknown or not self._held:
            return None
        marks = {number: progress.mark for number, progress in self._progress.items()}
        suspect = next((record for record in self._held if record.offset < marks[record.partition].suspect_until), None)
        inherited = frozenset(number for number, progress in self._progress.items() if progress.inherited)
        return Batch(self._pace.start_clock([suspect] if suspect else self._held), marks, inherited, membership)

    def release(self, batch: Batch, offsets: Iterable[TopicPartition]) -> None:
        """Lets go of a batch whose offsets are committed."""
        for record in batch.records:
            self._advance(record.partition, record.offset, record.offset + 1)
        for offset in offsets:
            self._progress[offset.partition].mark = Mark.parse(offset.metadata)
        done = set(batch.records)
        self._hold([record for record in self._held if record not in done])

    def _poll(self, timeout: float) -> bool:
        message = self._consumer.poll(timeout)
        if message is None:
            return False
        error = message.error()
        if error is None:
            record = Record.of(message)
            if record.replayed and self._is_shadow:  # production's second try at a record, which a shadow reads once
                record = replace(record, value=None)
            self._held.append(record)
            self._held_bytes += len(record.value or b"")
        elif error.code() == KafkaError._PARTITION_EOF:
            self._caught_up(message.partition() or 0, message.offset() or 0)
        elif ends_reading(error):
            raise failure(error, f"read the topic {self._topic}")
        else:
            log.warning("consumer_error", code=error.name(), message=error.str())
        return True

    def _topic_is_the_same(self) -> bool:
        """This is asked between the fetching and the serving of records, so none can be from another topic."""
        if not (self._held or self._unknown) and time.monotonic() < self._check_due:
            return True
        self._check_due = time.monotonic() + _IDLE_CHECK_SECONDS
        if not (confirmed := self._topic_id.confirm()):
            time.sleep(_IDLE_CHECK_SECONDS)
        return confirmed

    def _hold(self, records: list[Record]) -> None:
        self._held = records
        self._held_bytes = sum(len(record.value or b"") for record in records)

    def _caught_up(self, partition: int, end: int) -> None:
        if self._unknown and self._topic_is_the_same():
            self._learn_progress()
        if partition in self._progress and all(record.partition != partition for record in self._held):
            self._advance(partition, end, end)

    def _advance(self, partition: int, reached: int, position: int) -> None:
        progress = self._progress[partition]
        # Transaction markers leave gaps too, but only retention moves the start of the log.
        if progress.position is not None and reached > progress.position:
            lost = min(self._watermarks(partition)[0], reached) - progress.position
            if lost > 0:
                log.error("offsets_lost_to_retention", partition=partition, first=progress.position, count=lost)
                self._metrics.offsets_lost.inc(lost)
        progress.position, progress.inherited = position, False

    def _learn_progress(self) -> None:
        if not self._unknown:
            return
        try:
            asked = [TopicPartition(self._topic, number) for number in self._unknown]
            for answer in self._consumer.committed(asked, timeout=_LOOKUP_SECONDS):
                if answer.error is None:
                    self._progress[answer.partition] = self._resume(answer)
                    self._unknown.discard(answer.partition)
        except KafkaException as error:  # usual while a dead worker's transaction is still open
            log.info("awaiting_offsets", code=error.args[0].name())

    def _resume(self, committed: TopicPartition) -> _Progress:
        mark, topic_id = Mark.parse(committed.metadata), self._topic_id.value
        if topic_id and mark.topic_id not in (None, topic_id):
            self._consumer.seek(TopicPartition(self._topic, committed.partition, OFFSET_BEGINNING))
            self._hold([record for record in self._held if record.partition != committed.partition])
            log.error("notes_topic_replaced", topic=self._topic, partition=committed.partition)
            return _Progress(None, Mark(topic_id=topic_id))
        return _Progress(committed.offset if committed.offset >= 0 else None, replace(mark, topic_id=topic_id))

    def _skip_what_is_done(self) -> None:
        """The client looks up a new partition's offset by itself, and can start at the beginning despite one."""
        for number, progress in self._progress.items():
            if not progress.inherited or progress.position is None:
                continue
            first = next((record.offset for record in self._held if record.partition == number), progress.position)
            if first < progress.position <= self._watermarks(number)[1]:  # beyond the end, the log was cut short
                log.warning("fetched_before_commit", partition=number, offset=first, committed=progress.position)
                self._consumer.seek(TopicPartition(self._topic, number, progress.position))
                self._hold([record for record in self._held if record.partition != number])

    def _watermarks(self, partition: int) -> tuple[int, int]:
        """The watermarks are those of the last fetch, and negative before the first."""
        return self._consumer.get_watermark_offsets(TopicPartition(self._topic, partition), cached=True)

    def _report_lag(self) -> None:
        if time.monotonic() < self._lag_due:
            return
        self._lag_due = time.monotonic() + _LAG_SECONDS
        for number, progress in self._progress.items():
            low, high = self._watermarks(number)
            self._metrics.lag.labels(number).set(max(high - max(progress.position or 0, low), 0))

    def _assigned(self, _consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._unknown |= self._note_rebalance("assigned", partitions)

    def _revoked(self, _consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._forget(self._note_rebalance("revoked", partitions))

    def _lost(self, _consumer: Consumer, partitions: list[TopicPartition]) -> None:
        self._forget(self._note_rebalance("lost", partitions))

    def _note_rebalance(self, kind: str, partitions: list[TopicPartition]) -> set[int]:
        numbers = {partition.partition for partition in partitions}
        if numbers:
            log.info(f"partitions_{kind}", partitions=sorted(numbers))
            self._metrics.rebalances.labels(kind).inc()
        return numbers

    def _forget(self, numbers: set[int]) -> None:
        self._hold([record for record in self._held if record.partition not in numbers])
        self._unknown -= numbers
        for number in numbers:
            self._progress.pop(number, None)
            self._metrics.lag.remove_by_labels({"partition": str(number)})
