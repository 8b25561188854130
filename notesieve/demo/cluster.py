"""Decides where the demo runs: on librdkafka's built-in broker, or in topics of its own on the user's cluster."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from confluent_kafka import KafkaError, KafkaException, Producer

from notesieve.display.output import warn
from notesieve.shared.kafka import await_broker, create_admin, create_producer, require_topics
from notesieve.shared.settings import KafkaSettings, ModelSettings, Settings, TopicSettings
from notesieve.shared.topics import TopicLayout, ensure_topics

# Should the demo be killed before it can delete its topics, the broker deletes their notes.
_LAYOUT = TopicLayout(partitions=1, retention_days=1 / 24)


def has_own_cluster(settings: Settings) -> bool:
    return "bootstrap_servers" in settings.model_fields_set


@contextmanager
def demo_cluster(given: Settings) -> Iterator[Settings]:
    """Settings whose topics exist. The user's own topics, group and worker id are never among them."""
    name = f"notesieve-demo-{uuid.uuid4().hex[:8]}"
    values = {
        **given.model_dump(include=set(ModelSettings.model_fields)),
        **{topic: f"{name}.{topic.removesuffix('_topic')}" for topic in TopicSettings.model_fields},
        "group": name,
        "include_text": True,
        "audit_strong_rate": 0,
        "audit_weak_rate": 0,
    }
    if has_own_cluster(given):
        settings = Settings(**values, **given.model_dump(include={*KafkaSettings.model_fields, "guarantee"}))
        with _passing_topics(settings):
            yield settings
    else:
        with _built_in_broker() as address:
            settings = Settings(**values, bootstrap_servers=address)
            require_topics(create_producer(settings), settings.topics, settings.broker_timeout)
            yield settings


@contextmanager
def _built_in_broker() -> Iterator[str]:
    """It lives inside a client, listens on loopback, and holds its records in memory."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    (broker,) = host.list_topics(timeout=30).brokers.values()
    try:
        yield f"{broker.host}:{broker.port}"
    finally:
        host.close()


@contextmanager
def _passing_topics(settings: Settings) -> Iterator[None]:
    await_broker(settings)
    try:
        ensure_topics(settings, _LAYOUT)
        yield
    finally:
        _remove(settings)


def _remove(settings: Settings) -> None:
    admin, timeout = create_admin(settings), settings.broker_timeout
    for topic, deletion in admin.delete_topics(list(settings.topics), request_timeout=timeout).items():
        try:
            deletion.result()
        except KafkaException as error:
            if error.args[0].code() != KafkaError.UNKNOWN_TOPIC_OR_PART:
                warn(f"can't delete the demo's topic {topic} ({error.args[0].name()}): delete it yourself")
    with suppress(KafkaException):  # an empty group holds no note, and expires by itself
        admin.delete_consumer_groups([settings.group], request_timeout=timeout)[settings.group].result()
