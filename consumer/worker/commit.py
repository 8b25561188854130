"""Publishes a batch's records with its offsets. The order of a commit lives here and nowhere else."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from notesieve.consumer.worker.errors import Aborted, Fenced, Refused
from notesieve.consumer.worker.records import Outgoing
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.kafka import BrokerError, Properties, create_producer, failure, is_denied
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import LEAST_RECORD_BYTES, Settings

log = get_logger(__name__)

_CALL_SECONDS = 5.0
_TRANSACTION_MS = 20_000  # nothing slow happens in one, and readers wait this long for a dead worker's
_BYTES_A_TRANSACTION = 32 * 2**20  # that even a slow cluster takes in that time
_LONGEST_TRANSACTION_MS = 900_000  # a broker's default limit
_FRAMING_BYTES = 1024
_QUEUE_KILOBYTES = 32_768  # and room for one more record, however large
_LARGEST_BATCH_BYTES = 900_000
_TOO_LARGE = (KafkaError.MSG_SIZE_TOO_LARGE, KafkaError.RECORD_LIST_TOO_LARGE)
_FENCED = (KafkaError._FENCED, KafkaError.PRODUCER_FENCED, KafkaError.INVALID_PRODUCER_EPOCH)


Waiting = Callable[[float], AbstractContextManager[object]]


def open_sink(settings: Settings, name: str, consumer: Consumer, waiting: Waiting = nullcontext) -> "Sink":
    """Each wait for the broker is inside `waiting(timeout)`, so that a supervisor can tell it from a hang."""
    kind = _Transactional if settings.guarantee == "exactly-once" else _AtLeastOnce
    return kind(settings, f"{settings.group}-{name}", consumer, waiting)


class Sink(ABC):
    def __init__(self, settings: Settings, identity: str, consumer: Consumer, waiting: Waiting) -> None:
        self._settings = settings
        self._identity = identity
        self._consumer = consumer
        self._waiting = waiting
        self._limits: dict[str, int] = {}  # for topics that have refused a record
        self._undelivered: list[tuple[str, KafkaError]] = []
        self._connect()

    def limit(self, topic: str) -> int:
        return self._limits.get(topic, self._settings.max_record_bytes)

    def commit(self, records: Sequence[Outgoing], offsets: list[TopicPartition], membership: object) -> None:
        """Raises Aborted if the batch may be tried again, and any other NotesieveError if the worker must stop."""
        self._undelivered.clear()
        try:
            self._commit(records, offsets, membership)
        except KafkaException as error:
            raise self._diagnose(error.args[0], records) from None

    @abstractmethod
    def _connect(self) -> None: ...

    @abstractmethod
    def _commit(self, records: Sequence[Outgoing], offsets: list[TopicPartition], membership: object) -> None: ...

    def _create_producer(self, properties: Properties) -> None:
        self.producer = create_producer(
            self._settings,
            {
                "message.max.bytes": self._settings.max_record_bytes + _FRAMING_BYTES,
                "batch.size": min([_LARGEST_BATCH_BYTES, *self._limits.values()]),  # a broker's limit is on batches
                "queue.buffering.max.kbytes": _QUEUE_KILOBYTES + self._settings.max_record_bytes // 1024,
                "linger.ms": 1,
                # A transaction that follows closely on another is told to retry; the default would add 100 ms.
                "retry.backoff.ms": 10,
                "on_delivery": self._delivered,
                **properties,
            },
        )

    def _delivered(self, error: KafkaError | None, message: Message) -> None:
        if error is not None:
            self._undelivered.append((message.topic() or "", error))

    def _produce(self, record: Outgoing) -> None:
        value = bytes(record.value)
        while True:
            try:
                return self.producer.produce(
                    record.topic, value, record.key, headers=record.headers, timestamp=record.timestamp
                )
            except BufferError:
                with self._waiting(_CALL_SECONDS):
                    self.producer.poll(0.1)
            except KafkaException as error:
                self._undelivered.append((record.topic, error.args[0]))
                raise

    def _diagnose(self, error: KafkaError, records: Sequence[Outgoing]) -> NotesieveError:
        if error.code() in _FENCED:
            return Fenced(
                f"fenced: another worker has the transactional id {self._identity}, or a transaction outlived its "
                "timeout; give each worker its own worker_id, and restart"
            )
        for topic, cause in self._undelivered:
            if is_denied(cause):
                return failure(cause, f"write to the topic {topic}")
        if error.fatal() or is_denied(error):
            return failure(error, "commit a batch")
        for topic, cause in self._undelivered:
            if cause.code() in _TOO_LARGE:
                return self._lower_limit(topic, records)
        return Aborted(f"{error.str()} ({error.name()})")

    def _lower_limit(self, topic: str, records: Sequence[Outgoing]) -> NotesieveError:
        """Halving finds a topic's limit without the right to read its configuration."""
        if self.limit(topic) <= LEAST_RECORD_BYTES:
            return ConfigError(
                f"the topic {topic} refuses even {LEAST_RECORD_BYTES} bytes: raise its max.message.bytes"
            )
        sent = sum(len(record.value) for record in records if record.topic == topic)
        self._limits[topic] = max(min(self.limit(topic), sent) // 2, LEAST_RECORD_BYTES)
        self._connect()
        return Refused(f"the topic {topic} refused a record as too large; its limit is now {self.limit(topic)} bytes")


class _Transactional(Sink):
    _timeout_ms = _TRANSACTION_MS

    def _connect(self) -> None:
        """Connecting also fences an earlier holder of the id, and aborts what it left open."""
        self._create_producer({"transactional.id": self._identity, "transaction.timeout.ms": self._timeout_ms})
        try:
            self.producer.init_transactions(self._settings.broker_timeout)
        except KafkaException as raised:
            if is_denied(raised.args[0]):
                raise failure(raised.args[0], f"use the transactional id {self._identity}") from None
            raise BrokerError(
                f"can't start transactions ({raised.args[0].name()}); "
                "if the broker has none, choose --guarantee at-least-once"
            ) from None

    def _commit(self, records: Sequence[Outgoing], offsets: list[TopicPartition], membership: object) -> None:
        self._allow_time_for(records)
        self.producer.begin_transaction()
        try:
            for record in records:
                self._produce(record)
            self._repeat(lambda: self.producer.send_offsets_to_transaction(offsets, membership, _CALL_SECONDS))
            self._repeat(lambda: self.producer.commit_transaction(_CALL_SECONDS))
        except KafkaException as error:
            if not error.args[0].fatal():
                self._abort()
            raise

    def _allow_time_for(self, records: Sequence[Outgoing]) -> None:
        """One note can give hundreds of megabytes, and only a new producer can have another timeout."""
        turns = 1 + sum(len(record.value) for record in records) // _BYTES_A_TRANSACTION
        timeout_ms = min(turns * _TRANSACTION_MS, _LONGEST_TRANSACTION_MS)
        if timeout_ms != self._timeout_ms:
            self._timeout_ms = timeout_ms
            self._connect()

    def _abort(self) -> None:
        try:
            self._repeat(lambda: self.producer.abort_transaction(_CALL_SECONDS))
        except KafkaException as error:
            if error.args[0].code() in _FENCED:
                raise
            raise failure(error.args[0], "abort a transaction") from None

    def _repeat(self, call: Callable[[], object]) -> None:
        """A call that timed out may yet succeed, so it is only ever repeated, for as long as the broker is away."""
        while True:
            try:
                with self._waiting(_CALL_SECONDS):
                    call()
            except KafkaException as error:
                if not error.args[0].retriable() or error.args[0].txn_requires_abort():
                    raise
                log.warning("commit_waiting", code=error.args[0].name())
                time.sleep(0.1)
            else:
                return


class _AtLeastOnce(Sink):
    def _connect(self) -> None:
        self._create_producer({})

    def _commit(self, records: Sequence[Outgoing], offsets: list[TopicPartition], membership: object) -> None:
        try:
            for record in records:
                self._produce(record)
        finally:
            while len(self.producer):
                with self._waiting(_CALL_SECONDS):
                    self.producer.flush(_CALL_SECONDS)
        errors = [error for _, error in self._undelivered]
        if not errors:
            errors = [done.error for done in self._consumer.commit(offsets=offsets, asynchronous=False) if done.error]
        if errors:
            raise KafkaException(errors[0])
