"""Real Apache Kafka for tests.

    def test_something(kafka):
        kafka.send([{"note_id": "n1", "text": "Pneumonia."}])
        ...  # run something with kafka.settings(), or a command with kafka.environment
        kafka.events(kafka.settings().strong_topic, at_least=1)

The broker is the one at TEST_KAFKA_BOOTSTRAP, else a container where Docker answers, else the launcher's.
"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
import uuid
from dataclasses import dataclass

import pytest
from confluent_kafka.admin import NewTopic

from deploy.kafka.cluster import Cluster
from deploy.kafka.jars import missing_tools
from notesieve.shared.kafka import create_admin, create_producer, read_to_end, require_topics
from notesieve.shared.settings import Settings, TopicSettings

IMAGE = "confluentinc/cp-kafka:7.6.0"


def wait_for(condition, what="the condition", seconds=180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.1)
    return value


@dataclass(frozen=True)
class Sandbox:
    """One test's own topics and consumer group on a broker."""

    bootstrap_servers: str
    name: str
    group: str | None = None

    @classmethod
    def on(cls, bootstrap_servers):
        return cls(bootstrap_servers, f"test-{uuid.uuid4().hex[:10]}")

    @property
    def values(self):
        topics = {setting: f"{self.name}.{setting.removesuffix('_topic')}" for setting in TopicSettings.model_fields}
        return {"bootstrap_servers": self.bootstrap_servers, "group": self.group or self.name, **topics}

    @property
    def environment(self):
        """The variables that point any command here."""
        return {f"NOTESIEVE_{setting.upper()}": value for setting, value in self.values.items()}

    def settings(self, **changes):
        return Settings(**{**self.values, "metrics_port": 0, "broker_timeout": 120, **changes})

    def create_topics(self, partitions=2, only=None, config=None):
        """`config` holds topic properties by topic."""
        settings = self.settings()
        admin = create_admin(settings)
        topics = only or settings.topics
        new = [
            NewTopic(topic, partitions if topic == settings.notes_topic else 1, config=(config or {}).get(topic, {}))
            for topic in topics
        ]
        for future in admin.create_topics(new).values():
            future.result()
        wait_for(lambda: set(topics) <= admin.list_topics(timeout=60).topics.keys(), "the new topics")
        return self

    def delete_topics(self):
        admin = create_admin(self.settings())
        for future in admin.delete_topics(list(self.settings().topics)).values():
            future.exception()  # a test need not have made them all

    def send(self, values, topic=None, **record):
        """Dictionaries go as JSON, and bytes or None as they are."""
        settings = self.settings()
        topic = topic or settings.notes_topic
        errors = []
        producer = create_producer(settings, {"sticky.partitioning.linger.ms": 0, "message.max.bytes": 2**23})
        require_topics(producer, [topic], 60)
        for value in values:
            data = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.produce(topic, data, on_delivery=lambda error, _: errors.append(error), **record)
        assert producer.flush(120) == 0 and not any(errors), errors

    def records(self, *topics):
        """What a `read_committed` reader finds now."""
        return list(read_to_end(self.settings(), topics))

    def events(self, *topics, at_least=0):
        """The records' JSON, once there are that many."""
        wait_for(lambda: at_least == 0 or len(self.records(*topics)) >= at_least, f"{at_least} records on {topics}")
        return [json.loads(record.value()) for record in self.records(*topics)]


def require_launcher():
    """For tests that need a cluster of their own."""
    if advice := missing_tools():
        give_up = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
        give_up(f"needs Apache Kafka: {advice}; most Kafka tests can use Docker instead")


def _docker_answers():
    with contextlib.suppress(subprocess.TimeoutExpired):
        return (
            shutil.which("docker")
            and not subprocess.run(["docker", "info"], capture_output=True, timeout=20).returncode
        )
    return False


@pytest.fixture(scope="session")
def kafka_bootstrap(tmp_path_factory):
    """The address of a broker that the whole session shares."""
    if address := os.environ.get("TEST_KAFKA_BOOTSTRAP"):
        yield address
    elif _docker_answers():
        from testcontainers.kafka import KafkaContainer

        container = KafkaContainer(IMAGE).with_kraft()
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        container.with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
        container.with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
        with container:
            yield container.get_bootstrap_server()
    else:
        require_launcher()
        with Cluster(tmp_path_factory.mktemp("kafka")) as cluster:
            yield cluster.address()


@pytest.fixture
def bare_kafka(kafka_bootstrap):
    """A `Sandbox` whose topics don't exist yet."""
    sandbox = Sandbox.on(kafka_bootstrap)
    yield sandbox
    sandbox.delete_topics()


@pytest.fixture
def kafka(bare_kafka):
    """A `Sandbox` with all its topics: two partitions for notes, one for each of the rest."""
    return bare_kafka.create_topics()


@pytest.fixture
def nowhere():
    """A `Sandbox` at an address where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield Sandbox.on(f"127.0.0.1:{reserved.getsockname()[1]}")
