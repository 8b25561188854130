"""Waits for the Schema Registry before any work on a batch starts, so that its absence can't count against a note.

The registry is asked in a thread. Meanwhile the loop turns: it keeps its place in the group, and hears of a stop.
"""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import Generic, TypeVar

from confluent_kafka import Consumer, TopicPartition

from notesieve.consumer.worker.health import Health
from notesieve.consumer.worker.quarantine import Batch
from notesieve.shared.encodings.events import Encoder, RegistryUnavailable, encoder_for, open_registry
from notesieve.shared.encodings.framing import SchemaId, SchemaLookup, WriterSchema, unframe
from notesieve.shared.events import Event
from notesieve.shared.feeds.avro import no_registry
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings

log = get_logger(__name__)

Answer = TypeVar("Answer")

_TURN_SECONDS = 0.1
_RETRY_SECONDS = 1.0
_SLOW_SECONDS = 2.0  # a shorter wait is not worth a failed readiness probe
_REMINDER_SECONDS = 30.0


def await_encoders(settings: Settings, models: Mapping[str, type[Event]], health: Health) -> dict[str, Encoder]:
    """Returns each topic's encoder, or nothing once the worker is stopping."""
    question = _Question(lambda: {topic: encoder_for(settings, topic, models[topic]) for topic in models}, health)
    while not health.stopping:
        if (encoders := question.answer()) is not None:
            return encoders
    return {}


class Schemas:
    """This finds the schemas that a batch's records name."""

    def __init__(self, settings: Settings, consumer: Consumer, health: Health) -> None:
        self._registry = open_registry(settings)
        self._consumer = consumer
        self._health = health
        self._question: _Question[dict[SchemaId, WriterSchema]] | None = None
        self._answers: dict[SchemaId, WriterSchema] = {}  # for one batch, as a schema that is missing may be restored
        self._paused: set[TopicPartition] = set()

    def of(self, batch: Batch | None) -> SchemaLookup | None:
        """Returns a lookup that makes no call, or None while the batch must wait. Call it on every turn of the loop."""
        if (registry := self._registry) is None:
            return no_registry
        wanted = {framed.schema_id for record in (batch.records if batch else ()) if (framed := unframe(record.value))}
        self._answers |= {each: registry.known[each] for each in wanted if each in registry.known}
        if self._question is None and (missing := wanted - self._answers.keys()):
            self._question = _Question(lambda: {each: registry.schema(each) for each in missing}, self._health)
        if self._question and (answers := self._question.answer()) is not None:
            self._answers |= answers
            self._question = None
        if not wanted <= self._answers.keys():
            self._pause()
            return None
        self._resume()
        found, self._answers = self._answers, {}
        return found.__getitem__

    def _pause(self) -> None:
        """Each turn polls, and without this would take in one more record for as long as the wait lasts."""
        if running := set(self._consumer.assignment()) - self._paused:
            self._consumer.pause(list(running))
            self._paused |= running

    def _resume(self) -> None:
        """A pause outlives a rebalance, so partitions that have gone since are resumed as well."""
        if self._paused:
            self._consumer.resume(list(self._paused))
            self._paused.clear()


class _Question(Generic[Answer]):
    """This asks until the registry answers, and shows the wait in the log and on /readyz."""

    def __init__(self, ask: Callable[[], Answer], health: Health) -> None:
        self._health = health
        self._future: Future[Answer] = Future()
        self._problem = "the Schema Registry is slow to answer"
        self._report_due = time.monotonic() + _SLOW_SECONDS
        threading.Thread(target=self._persist, args=(ask,), name="registry", daemon=True).start()

    def answer(self) -> Answer | None:
        """Waits for a moment, and returns None if there is no answer yet."""
        if not wait([self._future], _TURN_SECONDS).done:
            self._report()
            return None
        if self._health.registry_problem:
            log.info("registry_answered")
        self._health.registry_problem = None
        return self._future.result()

    def _report(self) -> None:
        problem, reported = self._problem, self._health.registry_problem
        if time.monotonic() > self._report_due or reported not in (None, problem):
            log.warning("registry_waiting", message=problem)
            self._health.registry_problem = problem
            self._report_due = time.monotonic() + _REMINDER_SECONDS

    def _persist(self, ask: Callable[[], Answer]) -> None:
        while not (self._future.done() or self._health.stopping):
            try:
                self._future.set_result(ask())
            except RegistryUnavailable as error:
                self._problem = str(error)
                time.sleep(_RETRY_SECONDS)
            except Exception as error:
                self._future.set_exception(error)
