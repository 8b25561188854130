"""Finds the record that kills or hangs a worker, with no state outside Kafka.

Each committed offset carries a `Mark` as its metadata. A worker that takes over a partition with a backlog can't know
how its predecessor ended, so it marks its first batch as suspect before it starts on it. If that batch commits, the
mark goes; if not, the next owner takes the suspects one at a time, and counts each attempt before making it. A record
that has used up its attempts becomes a dead letter. In the steady state this costs nothing.

A mark also names its topic's id, so an offset that was committed to a deleted topic is never used in its successor.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, get_args

from confluent_kafka import TopicPartition

from notesieve.consumer.worker.errors import WorkerFault
from notesieve.consumer.worker.records import Failure, Record
from notesieve.shared.stream_events import WorkerReason

ATTEMPTS = 2  # one would blame a record for any kill that happened to fall on it
_FORMAT, _FORMAT_WITH_TOPIC = "notesieve/1", "notesieve/2"


@dataclass(frozen=True, slots=True)
class Mark:
    suspect_until: int = 0  # the records before this offset were in a batch that did not commit
    attempts: int = 0  # made at the record at the committed offset, by itself
    failures: int = 0  # records in a row that were readable and yet became dead letters
    topic_id: str | None = None  # None from an older worker, or a broker that has no such ids

    @classmethod
    def parse(cls, metadata: str | None) -> Self:
        words = (metadata or "").split()
        topic_id = words.pop() if words[:1] == [_FORMAT_WITH_TOPIC] else None
        match words:
            case [name, until, attempts, failures] if (
                name in (_FORMAT, _FORMAT_WITH_TOPIC) and (until + attempts + failures).isdecimal()
            ):
                return cls(int(until), int(attempts), int(failures), topic_id)
        return cls()  # another tool set the offset

    def at(self, topic: str, partition: int, offset: int) -> TopicPartition:
        counts = f"{self.suspect_until} {self.attempts} {self.failures}"
        metadata = f"{_FORMAT_WITH_TOPIC} {counts} {self.topic_id}" if self.topic_id else f"{_FORMAT} {counts}"
        return TopicPartition(topic, partition, offset, metadata)


@dataclass(frozen=True, slots=True)
class Batch:
    records: Sequence[Record]
    marks: Mapping[int, Mark]  # as committed, for each partition of the records
    inherited: frozenset[int]  # partitions whose records may have been waiting since before this worker had them
    membership: object  # the consumer's place in its group when it read the records

    @property
    def is_suspect(self) -> bool:
        """A suspect comes in a batch of its own."""
        first = self.records[0]
        return first.offset < self.marks[first.partition].suspect_until

    @property
    def attempts(self) -> int:
        return self.marks[self.records[0].partition].attempts if self.is_suspect else 0

    @property
    def is_last_attempt(self) -> bool:
        return self.attempts == ATTEMPTS - 1

    def offsets_before(self) -> list[TopicPartition]:
        """These are committed before the work starts. They make no progress, but leave a trace of the attempt."""
        if self.is_suspect:
            return self._marked(attempts=self.attempts + 1)
        return [
            _at(records[0], replace(self.marks[partition], suspect_until=records[-1].offset + 1, attempts=0))
            for partition, records in self._by_partition().items()
            if partition in self.inherited
        ]

    def offsets_untouched(self) -> list[TopicPartition]:
        """These take that trace back."""
        return self._marked()

    def offsets_survived(self) -> list[TopicPartition]:
        """These are committed once a suspect has been through inference, so that nothing later counts against it."""
        return self._marked(attempts=0) if self.is_suspect and self.attempts < ATTEMPTS else []

    def offsets_acquitted(self) -> list[TopicPartition]:
        """These are committed when the records can't be to blame for whatever stops the worker next."""
        return self._marked(suspect_until=0, attempts=0)

    def offsets_after(self, failures: Iterable[Failure], served: Iterable[Record], limit: int) -> list[TopicPartition]:
        """These are committed with the results. More than `limit` failed records in a row raise WorkerFault."""
        good = set(served)
        blamed = {
            failure.record: failure
            for failure in failures
            # A replayed record was a dead letter already, and a hopeful replay must not stop the stream.
            if failure.reason in get_args(WorkerReason) and not failure.record.replayed
        }
        offsets = []
        for partition, records in self._by_partition().items():
            streak = self.marks[partition].failures
            for record in records:
                streak = 0 if record in good else streak + (record in blamed)
                if streak > limit and record in blamed:
                    raise WorkerFault(
                        f"{streak} records in a row failed, the last at partition {partition}, offset {record.offset} "
                        f"({blamed[record].message}); if the notes are to blame, raise max_failures"
                    )
            mark = replace(self.marks[partition], attempts=0, failures=streak)
            offsets.append(mark.at(records[-1].topic, partition, records[-1].offset + 1))
        return offsets

    def _marked(self, **changes: Any) -> list[TopicPartition]:
        """Returns the batch's first offsets, with these changes to their marks."""
        return [
            _at(records[0], replace(self.marks[partition], **changes))
            for partition, records in self._by_partition().items()
        ]

    def _by_partition(self) -> dict[int, list[Record]]:
        grouped: dict[int, list[Record]] = {}
        for record in self.records:
            grouped.setdefault(record.partition, []).append(record)
        return grouped


def _at(record: Record, mark: Mark) -> TopicPartition:
    return mark.at(record.topic, record.partition, record.offset)
