"""Creates the topics, and checks that existing ones can keep the guarantees."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AdminClient, ConfigResource, ResourceType, TopicMetadata  # type: ignore[attr-defined]
from confluent_kafka.cimpl import NewTopic

from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import await_broker, create_admin, create_producer, failure, require_topics
from notesieve.shared.settings import Settings
from notesieve.shared.shadow import written_topics

AUDIT_DAYS = 30  # how far back the review page looks, and so how long a new audit topic keeps its events

_DAY_MS = 86_400_000
_FOR_EVER = "-1"


@dataclass(frozen=True, slots=True)
class TopicLayout:
    """How missing topics are made. By default: up to three replicas, and the broker's retention but for reviews."""

    partitions: int
    replication: int | None = None
    retention_days: float | None = None


@dataclass(frozen=True, slots=True)
class TopicState:
    name: str
    created: bool = False
    partitions: int = 0
    replication: int = 0
    retention_days: float | None = None  # None is for ever
    problem: str | None = None


def ensure_topics(settings: Settings, layout: TopicLayout | None, only: Sequence[str] = ()) -> list[TopicState]:
    """Returns each topic's state, after creating the missing ones if there is a `layout`. Alters none that exists."""
    names = only or settings.topics
    await_broker(settings)
    admin = create_admin(settings)
    timeout = settings.broker_timeout
    try:
        cluster = admin.list_topics(timeout=timeout)
        missing = [name for name in names if name not in cluster.topics]
        created = list(_create(admin, missing, layout, len(cluster.brokers), settings)) if layout and missing else []
        if layout and missing:
            require_topics(create_producer(settings), missing, timeout)
            cluster = admin.list_topics(timeout=timeout)
        return [
            _inspect(admin, cluster.topics[name], name in created, settings)
            if name in cluster.topics
            else TopicState(name, problem="it does not exist")
            for name in names
        ]
    except KafkaException as error:
        raise failure(error.args[0], "create or check the topics") from None


def ensure_shadow_topics(shadow: Settings) -> None:
    """Lays out missing ones as the notes topic is. Where they all exist, it needs no right that a worker lacks."""
    try:
        existing = create_admin(shadow).list_topics(timeout=shadow.broker_timeout).topics
    except KafkaException as error:
        raise failure(error.args[0], "list the topics") from None
    if missing := [name for name in written_topics(shadow) if name not in existing]:
        try:
            [notes] = ensure_topics(shadow, None, [shadow.notes_topic])
            ensure_topics(shadow, TopicLayout(notes.partitions, notes.replication, notes.retention_days), missing)
        except ConfigError as error:
            raise ConfigError(
                f"{error}; have an administrator run `notesieve topics --shadow {shadow.shadow}`"
            ) from None


def delete_shadow(shadow: Settings) -> list[str]:
    """Returns the names of what there was to delete. The group goes first, as that fails while a worker is in it."""
    await_broker(shadow)
    admin, timeout = create_admin(shadow), shadow.broker_timeout
    deleted = list(_deleted(admin.delete_consumer_groups([shadow.group], request_timeout=timeout)))
    return deleted + list(_deleted(admin.delete_topics(list(written_topics(shadow)), request_timeout=timeout)))


def _deleted(answers: Mapping[str, Future[None]]) -> Iterator[str]:
    for name, answer in answers.items():
        try:
            answer.result()
        except KafkaException as raised:
            error = raised.args[0]
            if error.code() == KafkaError.NON_EMPTY_GROUP:
                raise ConfigError(f"the group {name} still has workers: stop them first") from None
            if error.code() not in (KafkaError.GROUP_ID_NOT_FOUND, KafkaError.UNKNOWN_TOPIC_OR_PART):
                raise failure(error, f"delete {name}") from None
        else:
            yield name


def _create(
    admin: AdminClient, names: list[str], layout: TopicLayout, brokers: int, settings: Settings
) -> Iterator[str]:
    replication = layout.replication or min(brokers, 3)
    new = []
    for name in names:
        config = {"cleanup.policy": "delete", "min.insync.replicas": str(min(replication // 2 + 1, 2))}
        if name == settings.feedback_topic:  # answers cost people's time and hold no note text
            config["retention.ms"] = _FOR_EVER
        elif days := layout.retention_days or (AUDIT_DAYS if name == settings.audit_topic else None):
            config["retention.ms"] = str(round(days * _DAY_MS))
        busy = name in (settings.notes_topic, settings.strong_topic, settings.weak_topic)
        new.append(NewTopic(name, layout.partitions if busy else 1, replication, config=config))
    for name, future in admin.create_topics(new, request_timeout=settings.broker_timeout).items():
        try:
            future.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # else another command was quicker
                raise failure(error.args[0], f"create the topic {name}") from None
        else:
            yield name


def _inspect(admin: AdminClient, topic: TopicMetadata, created: bool, settings: Settings) -> TopicState:
    name = topic.topic or ""
    resource = ConfigResource(ResourceType.TOPIC, name)
    entries = admin.describe_configs([resource], request_timeout=settings.broker_timeout)[resource].result()
    config = {key: entry.value for key, entry in entries.items()}
    retention = config.get("retention.ms", _FOR_EVER)
    return TopicState(
        name,
        created,
        partitions=len(topic.partitions),
        replication=min((len(partition.replicas) for partition in topic.partitions.values()), default=0),
        retention_days=None if retention == _FOR_EVER else int(retention) / _DAY_MS,
        problem=_problem(name, config, settings),
    )


def _problem(name: str, config: Mapping[str, str], settings: Settings) -> str | None:
    if "compact" not in config.get("cleanup.policy", "") or name in (settings.audit_topic, settings.feedback_topic):
        return None
    lost = "a patient's earlier notes" if name == settings.notes_topic else "all but the last part of an event"
    return f"compaction would delete {lost}; set cleanup.policy=delete"
