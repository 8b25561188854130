"""Lists dead letters, and sends their records back to the notes topic, each once.

What has been replayed is kept in Kafka, as the offsets of the group `<group>-replay` on the dead-letter topic. Their
metadata holds one offset for each reason, so that reasons can be replayed apart. It is committed with the records.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from notesieve.consumer.worker.commit import open_sink
from notesieve.consumer.worker.records import PUBLISHED_HEADER, TIMESTAMP_HEADER, Outgoing
from notesieve.shared.encodings.events import EventReader, NotAnEvent
from notesieve.shared.encodings.framing import value_of
from notesieve.shared.kafka import await_broker, create_consumer, failure, read_to_end, require_topics
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import DeadLetter, Origin

log = get_logger(__name__)

_RECORDS_PER_COMMIT = 50
_LARGEST_RECORD_BYTES = 100_000_000  # the notes topic took these records once, whatever the limit on results

Progress = dict[int, dict[str, int]]  # by partition and reason, the first offset not yet replayed


@dataclass(frozen=True, slots=True)
class Entry:
    """This is a dead letter in its topic. A record is replayed as one, so its first letter speaks for the others."""

    letter: DeadLetter
    partition: int
    offset: int
    first: bool
    replayed: bool


@dataclass(frozen=True, slots=True)
class Replayed:
    sent: int
    gone: list[Origin]  # too large for their letters, and no longer in the notes topic


def list_dead_letters(settings: Settings) -> Iterator[Entry]:
    await_broker(settings)
    with closing(create_consumer(settings, _group(settings))) as consumer:
        progress = _progress(consumer, settings)
    return _entries(settings, progress)


def replay(settings: Settings, reasons: Collection[str] = ()) -> Replayed:
    """Replays what has not been replayed yet: all of it, or that with one of these reasons."""
    await_broker(settings)
    sent, gone = 0, []
    with closing(create_consumer(settings, _group(settings), {"enable.partition.eof": True})) as consumer:
        # Opened first: it fences a replay that is still running, whose progress would otherwise change under us.
        sink = open_sink(settings.model_copy(update={"max_record_bytes": _LARGEST_RECORD_BYTES}), "replay", consumer)
        require_topics(sink.producer, [settings.notes_topic], settings.broker_timeout)
        progress = _progress(consumer, settings)
        records: list[Outgoing] = []
        for entry in _entries(settings, progress):
            letter = entry.letter
            if not entry.first or entry.replayed or (reasons and letter.reason not in reasons):
                continue
            progress[entry.partition][letter.reason] = entry.offset + 1
            if record := _original(letter, consumer, settings):
                records.append(record)
                sent += 1
            else:
                gone.append(letter.origin)
            if len(records) == _RECORDS_PER_COMMIT:
                sink.commit(records, _offsets(progress, settings), consumer.consumer_group_metadata())
                records = []
        if sent or gone:
            sink.commit(records, _offsets(progress, settings), consumer.consumer_group_metadata())
    return Replayed(sent, gone)


def _group(settings: Settings) -> str:
    return f"{settings.group}-replay"


def _progress(consumer: Consumer, settings: Settings) -> Progress:
    topic, timeout = settings.dead_topic, settings.broker_timeout
    partitions = [TopicPartition(topic, number) for number in require_topics(consumer, [topic], timeout)[topic]]
    try:
        return {done.partition: json.loads(done.metadata or "{}") for done in consumer.committed(partitions, timeout)}
    except KafkaException as error:
        raise failure(error.args[0], f"read the offsets of the group {_group(settings)}") from None


def _offsets(progress: Progress, settings: Settings) -> list[TopicPartition]:
    return [
        TopicPartition(settings.dead_topic, number, max(by_reason.values()), json.dumps(by_reason))
        for number, by_reason in progress.items()
        if by_reason
    ]


def _entries(settings: Settings, progress: Progress) -> Iterator[Entry]:
    reader = EventReader(settings)
    replayed: dict[Origin, bool] = {}
    for message in read_to_end(settings, [settings.dead_topic], _group(settings)):
        partition, offset = message.partition() or 0, message.offset() or 0
        try:
            letter = reader.read(DeadLetter, message.value())
        except NotAnEvent as error:  # another program's record must not block ours
            log.warning("not_a_dead_letter", partition=partition, offset=offset, message=str(error))
            continue
        first = letter.origin not in replayed
        if first:
            replayed[letter.origin] = offset < progress[partition].get(letter.reason, 0)
        yield Entry(letter, partition, offset, first, replayed[letter.origin])


def _original(letter: DeadLetter, consumer: Consumer, settings: Settings) -> Outgoing | None:
    origin = letter.origin
    key, value = (letter.key, letter.original) if letter.original is not None else _fetch(origin, consumer, settings)
    if value is None:
        return None
    headers: dict[str, str | bytes | None] = {TIMESTAMP_HEADER: str(origin.timestamp)}
    if letter.published:
        headers[PUBLISHED_HEADER] = " ".join(letter.published)
    return Outgoing(settings.notes_topic, key, value, headers, origin.timestamp)


def _fetch(origin: Origin, consumer: Consumer, settings: Settings) -> tuple[bytes | None, bytes | None]:
    consumer.assign([TopicPartition(origin.topic, origin.partition, origin.offset)])
    message = consumer.poll(settings.broker_timeout)
    consumer.unassign()
    error = KafkaError(KafkaError._TIMED_OUT) if message is None else message.error()
    if error is not None and error.code() != KafkaError._PARTITION_EOF:
        raise failure(error, f"read a dead letter's record from the topic {origin.topic}")
    if message is None or error is not None or message.offset() != origin.offset:
        return None, None
    return message.key(), value_of(message)
