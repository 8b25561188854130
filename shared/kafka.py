"""Sets up Kafka clients in one way for every command. Record keys are in `notesieve.shared.keys`."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, TypeVar

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, Message, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.logs import CLIENT_LOGGER
from notesieve.shared.msk import MskLogin
from notesieve.shared.settings import KafkaSettings

Role = Literal["consumer", "producer", "admin"]
Properties = Mapping[str, Any]
Client = TypeVar("Client")

READER_GROUP = "notesieve.reader"  # librdkafka wants a name, even of a consumer that joins no group

_DEFAULTS: dict[Role, Properties] = {
    "consumer": {
        "queued.max.messages.kbytes": 8192,
        "fetch.queue.backoff.ms": 20,
        "fetch.wait.max.ms": 100,
        "topic.metadata.refresh.interval.ms": 15_000,  # how soon added partitions are noticed
    },
    "producer": {"partitioner": "murmur2_random", "queue.buffering.max.kbytes": 65_536},
    "admin": {},
}
# Overriding one of these could lose or double a note. None means that only notesieve may set it.
_FIXED: dict[Role, Properties] = {
    "consumer": {
        "isolation.level": "read_committed",
        "enable.auto.commit": "false",
        "auto.offset.reset": "earliest",
        "enable.partition.eof": None,
        "group.id": None,
    },
    "producer": {"acks": "all", "request.required.acks": None, "transactional.id": None},
    "admin": {},
}
_CLASSIC = {
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": 10_000,
    "heartbeat.interval.ms": 1000,
}
# After the last three the client may step over records that it could not unpack.
_CANNOT_GO_ON = (KafkaError._FATAL, KafkaError._BAD_COMPRESSION, KafkaError._BAD_MSG, KafkaError._NOT_IMPLEMENTED)
_SECRET = re.compile(r"password|secret|passphrase|key\.pem|jaas|oauthbearer\.config")
_NOT_ALLOWED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}


class BrokerError(NotesieveError):
    """Kafka can't be reached, or failed in a way that retrying did not mend."""

    exit_status = 3


def create_consumer(settings: KafkaSettings, group: str, defaults: Properties | None = None) -> Consumer:
    """Returns a `read_committed` consumer that never commits by itself. The user's properties win over `defaults`."""
    return _create(Consumer, "consumer", settings, {"group.id": group, **(defaults or {})})


def group_consumer(settings: KafkaSettings, group: str) -> Consumer:
    """Returns a consumer for sharing partitions in a group. It tells when it reaches a partition's end."""
    # Under the newer protocol the broker decides these, and the client refuses them.
    classic = user_properties(settings, "consumer").get("group.protocol", "classic") == "classic"
    return create_consumer(settings, group, {"enable.partition.eof": True, **(_CLASSIC if classic else {})})


def create_producer(settings: KafkaSettings, defaults: Properties | None = None) -> Producer:
    """Returns an idempotent producer that places keys as Java clients do. The user's properties win over `defaults`."""
    return _create(Producer, "producer", settings, {"enable.idempotence": True, **(defaults or {})})


def create_admin(settings: KafkaSettings, defaults: Properties | None = None) -> AdminClient:
    return _create(AdminClient, "admin", settings, defaults or {})


def user_properties(settings: KafkaSettings, role: Role) -> dict[str, str]:
    """Returns the properties passed through to one kind of client."""
    common = {name: value for name, value in settings.kafka.items() if name.split(".")[0] not in _DEFAULTS}
    own = {name.partition(".")[2]: value for name, value in settings.kafka.items() if name.startswith(f"{role}.")}
    return common | own


def _create(build: Callable[[dict[str, Any]], Client], role: Role, settings: KafkaSettings, own: Properties) -> Client:
    given = user_properties(settings, role)
    for name, value in given.items():
        fixed = _FIXED[role].get(name.removeprefix("topic."), value)
        if fixed != value and (name, value) != ("acks", "-1"):
            raise ConfigError(f"the Kafka property {name} can't be changed: the delivery guarantee rests on it")
    properties = {
        "bootstrap.servers": settings.bootstrap_servers,
        "client.id": "notesieve",
        "socket.nagle.disable": True,
        "socket.keepalive.enable": True,
        "reconnect.backoff.max.ms": 2000,
        "enable.metrics.push": False,
        "logger": logging.getLogger(CLIENT_LOGGER),
        **_DEFAULTS[role],
        **{name: value for name, value in _FIXED[role].items() if value is not None},
        **own,
        **given,
    }
    if login := MskLogin.asked_for(properties):
        properties = login.applied_to(properties)
    try:
        return build(properties)
    except KafkaException as error:
        raise ConfigError(f"Kafka properties: {_without_secrets(error.args[0].str(), settings)}") from None
    except (TypeError, ValueError):
        raise ConfigError("Kafka properties: one of them takes a Python object, and can't be set as text") from None


def _without_secrets(message: str, settings: KafkaSettings) -> str:
    for name, value in settings.kafka.items():
        if value and _SECRET.search(name):
            message = message.replace(value, "[secret]")
    return message


def is_denied(error: KafkaError) -> bool:
    return error.code() in _NOT_ALLOWED


def ends_reading(error: KafkaError) -> bool:
    """Says whether a consumer must stop. From other errors the client recovers by itself."""
    return error.fatal() or error.code() in _CANNOT_GO_ON or is_denied(error)


def failure(error: KafkaError, doing: str) -> NotesieveError:
    """Names a Kafka error for the user. `doing` completes "can't ...", as in "read the topic x"."""
    if is_denied(error):
        return ConfigError(f"can't {doing}: the broker's ACLs don't allow it ({error.name()})")
    return BrokerError(f"can't {doing}: {error.str()} ({error.name()})")


def await_broker(settings: KafkaSettings, cancelled: Callable[[], bool] = lambda: False) -> None:
    """Returns once a broker answers, or once `cancelled`. Refused credentials end the wait at once."""
    errors: list[KafkaError] = []
    admin = create_admin(settings, {"error_cb": errors.append, "log_level": 0})
    deadline = time.monotonic() + settings.broker_timeout
    while not (cancelled() or broker_answers(admin, min(1.0, settings.broker_timeout))):
        # The broker's own words are left out for SASL, as some repeat what they were sent.
        if any(error.code() == KafkaError._AUTHENTICATION and "Disconnected" not in error.str() for error in errors):
            raise ConfigError("the broker refused the SASL login: check sasl.mechanism, the user name and the password")
        for error in errors:
            if error.code() == KafkaError._SSL and "certificate" in error.str():
                raise ConfigError(f"TLS failed: {_without_secrets(error.str(), settings)}")
        if time.monotonic() >= deadline:
            causes = [error.str() for error in errors if error.code() != KafkaError._ALL_BROKERS_DOWN]
            cause = _without_secrets(causes[-1], settings) if causes else "no answer"
            raise BrokerError(f"no broker at {settings.bootstrap_servers} in {settings.broker_timeout:g} s: {cause}")


def broker_answers(admin: AdminClient, timeout: float) -> bool:
    try:
        admin.list_topics(timeout=timeout)
    except KafkaException:
        return False
    finally:
        admin.poll(0)  # hands over the errors and log lines that have queued up
    return True


def require_topics(client: Consumer | Producer, topics: Iterable[str], timeout: float) -> dict[str, list[int]]:
    """Returns each topic's partitions.

    A producer's asking creates the topic, on a broker that creates topics on demand.
    """
    return {topic: _partitions(client, topic, timeout) for topic in topics}


def _partitions(client: Consumer | Producer, topic: str, timeout: float) -> list[int]:
    patience = time.monotonic() + min(timeout, 3)  # a new topic takes a moment to reach every broker
    while True:
        try:
            found = client.list_topics(topic, timeout=timeout).topics[topic]
        except KafkaException as error:
            raise failure(error.args[0], f"look up the topic {topic}") from None
        if found.error is None:
            return sorted(found.partitions)
        if is_denied(found.error) or time.monotonic() >= patience:
            if found.error.code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                raise ConfigError(f"the topic {topic} does not exist: `notesieve topics` creates it")
            raise failure(found.error, f"use the topic {topic}")
        time.sleep(0.1)


def read_to_end(settings: KafkaSettings, topics: Iterable[str], group: str = READER_GROUP) -> Iterator[Message]:
    """Yields the committed records that the topics hold now. It joins no group and commits nothing."""
    consumer = create_consumer(settings, group, {"enable.partition.eof": True})
    try:
        found = require_topics(consumer, topics, settings.broker_timeout)
        ends = {
            (topic, number): end_of(consumer, TopicPartition(topic, number), settings.broker_timeout)
            for topic, numbers in found.items()
            for number in numbers
        }
        consumer.assign([TopicPartition(*partition, OFFSET_BEGINNING) for partition in ends])
        while ends:
            record = consumer.poll(settings.broker_timeout)
            if record is None:
                raise BrokerError(f"the broker sent nothing for {settings.broker_timeout:g} s")
            error, partition = record.error(), (record.topic() or "", record.partition() or 0)
            if error is not None and error.code() != KafkaError._PARTITION_EOF:
                raise KafkaException(error)
            if error is None and (record.offset() or 0) < ends.get(partition, 0):
                yield record
            else:
                ends.pop(partition, None)
    except KafkaException as error:
        raise failure(error.args[0], "read from Kafka") from None
    finally:
        consumer.close()


def place_of(record: Message) -> str:
    return f"{record.topic()}, partition {record.partition()}, offset {record.offset()}"


def end_of(consumer: Consumer, partition: TopicPartition, timeout: float) -> int:
    """Returns the partition's next offset. It waits out a change of leader, as the client does only for a fetch."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            return consumer.get_watermark_offsets(partition, timeout)[1]
        except KafkaException as error:
            if is_denied(error.args[0]) or time.monotonic() > deadline:
                raise
            time.sleep(0.2)
