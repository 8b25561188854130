"""Tells a topic from another of the same name. A consumer can't: it would read on from its old position."""

from confluent_kafka import KafkaException, TopicCollection

from notesieve.shared.kafka import create_admin, failure, is_denied
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import KafkaSettings

log = get_logger(__name__)

_LOOKUP_SECONDS = 2.0


class TopicReplaced(Exception):
    """The topic was deleted and made again, so every position in it is void."""


class TopicId:
    def __init__(self, settings: KafkaSettings, topic: str) -> None:
        self._admin = create_admin(settings, {"log_level": 0})
        self._topic = topic
        self._ids_exist = True
        self.value: str | None = None

    def confirm(self) -> bool:
        """Says whether the topic may be read on. Raises TopicReplaced if it is another than it was."""
        if not self._ids_exist:
            return True
        try:
            found = self._look_up()
        except KafkaException as error:
            if is_denied(error.args[0]):
                raise failure(error.args[0], f"read the topic {self._topic}") from None
            log.warning("awaiting_topic", topic=self._topic, code=error.args[0].name())
            return False
        finally:
            self._admin.poll(0)  # hands over the errors that have queued up
        if found is None:
            log.info("topic_has_no_id", topic=self._topic)
            self._ids_exist = False
        elif self.value not in (None, found):
            raise TopicReplaced
        self.value = found
        return True

    def _look_up(self) -> str | None:
        """Brokers before Kafka 2.8 give no id. The client asks the controller, which some other brokers lack."""
        if self.value is None:
            cluster = self._admin.list_topics(timeout=_LOOKUP_SECONDS)
            if cluster.controller_id not in cluster.brokers:
                return None
        asked = self._admin.describe_topics(TopicCollection([self._topic]), request_timeout=_LOOKUP_SECONDS)
        found = asked[self._topic].result().topic_id
        return str(found) if found.get_most_significant_bits() or found.get_least_significant_bits() else None
