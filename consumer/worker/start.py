"""Gives a new group its first offsets: at `since`, or for a shadow at the end of the notes topic.

All partitions get theirs in one commit, before the worker joins. So a restart finds offsets and goes on from them, and
no second worker can rewind the first: a broker refuses such a commit while the group has a member.
"""

import time
from collections.abc import Callable, Iterable
from datetime import datetime

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec  # type: ignore[attr-defined]

from notesieve.consumer.worker.quarantine import Mark
from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import create_admin, create_producer, failure, is_denied, require_topics
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.topic_id import TopicId
from notesieve.shared.topics import ensure_shadow_topics

log = get_logger(__name__)

_RETRY_SECONDS = 0.5
_CLOCK_SLACK_SECONDS = 60
_OLDEST, _END = OffsetSpec.earliest(), OffsetSpec.latest()  # type: ignore[no-untyped-call]


def prepare_start(settings: Settings, cancelled: Callable[[], bool]) -> None:
    """Makes a shadow's topics, and places a new group. It leaves any other worker to start at the oldest note."""
    if cancelled() or not (settings.shadow or settings.since):
        return
    if settings.since and settings.since.timestamp() > time.time() + _CLOCK_SLACK_SECONDS:
        raise ConfigError("since is in the future; a time with no zone is in this machine's")
    topic, timeout = settings.notes_topic, settings.broker_timeout
    partitions = require_topics(create_producer(settings), [topic], timeout)[topic]
    if settings.shadow:
        ensure_shadow_topics(settings)
    admin, deadline = create_admin(settings), time.monotonic() + timeout
    while not cancelled():
        try:
            _place_group(admin, settings, partitions)
            return
        except KafkaException as raised:  # a leader or the coordinator is moving, or another worker was quicker
            error = raised.args[0]
            if error.code() == KafkaError.UNKNOWN_MEMBER_ID and time.monotonic() > deadline:
                raise ConfigError(f"the group {settings.group} is in use: give since a new group") from None
            if is_denied(error) or time.monotonic() > deadline:
                raise failure(error, f"set where the group {settings.group} starts") from None
            time.sleep(_RETRY_SECONDS)


def _place_group(admin: AdminClient, settings: Settings, partitions: list[int]) -> None:
    if _has_offsets(admin, settings, partitions):
        if settings.since:
            log.warning("since_unused", message="the group has offsets and goes on from them; a new group starts anew")
        return
    # The ends are read first, so that a note which arrives meanwhile lies after them.
    starts = _offsets(admin, settings, partitions, _END)
    if settings.since:
        starts |= _offsets_since(admin, settings, partitions, settings.since)
        _warn_of_retention(starts, _offsets(admin, settings, partitions, _OLDEST))
    topic_id = TopicId(settings, settings.notes_topic)
    topic_id.confirm()
    offsets = [Mark(topic_id=topic_id.value).at(settings.notes_topic, *start) for start in starts.items()]
    asked = [ConsumerGroupTopicPartitions(settings.group, offsets)]
    answers = admin.alter_consumer_group_offsets(asked, request_timeout=settings.broker_timeout)
    _answered(answers[settings.group].result())
    log.info("group_placed", since=settings.since.astimezone().isoformat() if settings.since else "now")


def _has_offsets(admin: AdminClient, settings: Settings, partitions: list[int]) -> bool:
    ours = [TopicPartition(settings.notes_topic, number) for number in partitions]
    asked = [ConsumerGroupTopicPartitions(settings.group, ours)]
    answer = admin.list_consumer_group_offsets(asked, request_timeout=settings.broker_timeout)[settings.group].result()
    return any(committed.offset >= 0 for committed in _answered(answer))


def _answered(answer: ConsumerGroupTopicPartitions) -> Iterable[TopicPartition]:
    partitions = answer.topic_partitions or []
    for partition in partitions:
        if partition.error:
            raise KafkaException(partition.error)
    return partitions


def _offsets_since(admin: AdminClient, settings: Settings, partitions: list[int], since: datetime) -> dict[int, int]:
    """Leaves out the partitions that have nothing since then."""
    milliseconds = max(round(since.timestamp() * 1000), 0)  # Kafka gives negative times other meanings
    found = _offsets(admin, settings, partitions, OffsetSpec.for_timestamp(milliseconds))
    return {number: offset for number, offset in found.items() if offset >= 0}


def _offsets(admin: AdminClient, settings: Settings, partitions: list[int], where: OffsetSpec) -> dict[int, int]:
    asked = {TopicPartition(settings.notes_topic, number): where for number in partitions}
    answers = admin.list_offsets(asked, request_timeout=settings.broker_timeout)
    return {partition.partition: answer.result().offset for partition, answer in answers.items()}


def _warn_of_retention(starts: dict[int, int], oldest: dict[int, int]) -> None:
    """Only a record from before the time shows that none after it is gone."""
    if cut := sorted(number for number, start in starts.items() if 0 < oldest[number] >= start):
        message = "retention has removed records, and left none from before since: part of that time may be missing"
        log.warning("since_past_retention", partitions=cut, message=message)
