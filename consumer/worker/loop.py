"""The worker's loop takes a batch, decodes, infers, serialises, commits and counts."""

import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from notesieve.consumer.metrics import Metrics
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool import Pool
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.bundles import Bundles, load_pipeline
from notesieve.consumer.worker.commit import Sink, open_sink
from notesieve.consumer.worker.count import count
from notesieve.consumer.worker.dead_letters import dead_letters
from notesieve.consumer.worker.decode import decode
from notesieve.consumer.worker.errors import Aborted, Refused, Stopped
from notesieve.consumer.worker.health import Health
from notesieve.consumer.worker.infer import infer
from notesieve.consumer.worker.intake import Intake
from notesieve.consumer.worker.pace import Pace
from notesieve.consumer.worker.quarantine import Batch
from notesieve.consumer.worker.registry import Schemas, await_encoders
from notesieve.consumer.worker.serialise import Outlets
from notesieve.consumer.worker.start import prepare_start
from notesieve.consumer.worker.trial import Trial
from notesieve.shared.encodings.events import Encoder
from notesieve.shared.errors import BackendError, NotesieveError
from notesieve.shared.events import Event, ResultEvent
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.feeds.history import History
from notesieve.shared.kafka import BrokerError, await_broker, group_consumer, require_topics
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import AuditEvent, DeadLetter
from notesieve.shared.topic_id import TopicReplaced

log = get_logger(__name__)

MAX_ABORTS = 10  # in a row


@dataclass(frozen=True, slots=True)
class _Session:
    """These last as long as one consumer does."""

    intake: Intake
    trial: Trial
    sink: Sink
    encoders: Mapping[str, Encoder]


class Worker:
    def __init__(self, settings: Settings, load: Callable[[], Pipeline] | None = None) -> None:
        self.settings = settings
        self.health = Health(settings)
        self.metrics = Metrics(settings.feeds, is_shadow=settings.shadow is not None)
        self.metrics.ready.set_function(lambda: self.health.why_not_ready() is None)
        self.bundles = Bundles(load or (lambda: load_pipeline(settings)), settings, self.metrics)
        self._history = History()
        self._aborts = 0

    def stop(self) -> None:
        """`run` returns once the batch in hand is committed or dropped. Any thread or signal handler may ask."""
        self.health.ask_to_stop()

    def run(self, name: str) -> None:
        """`name` must be unique among the group's live workers."""
        with closing(self.bundles):
            while not self.health.stopping:
                try:
                    self._consume(name)
                except TopicReplaced:  # only a new consumer forgets all that it knew of the old topic
                    log.error("notes_topic_replaced", topic=self.settings.notes_topic)
                except Stopped:
                    log.info("batch_dropped")

    def _consume(self, name: str) -> None:
        settings, health = self.settings, self.health
        with closing(group_consumer(settings, settings.group)) as consumer:
            pool = self.bundles.current()  # before joining the group, whose clock would not wait for a model
            health.mark_loaded()
            await_broker(settings, cancelled=lambda: health.stopping)
            prepare_start(settings, cancelled=lambda: health.stopping)
            encoders = await_encoders(settings, _outputs(settings), health)
            if health.stopping:
                return
            sink = open_sink(settings, name, consumer, health.waiting)
            require_topics(sink.producer, [settings.notes_topic, *encoders], settings.broker_timeout)
            schemas = Schemas(settings, consumer, health)
            intake, trial = Intake(consumer, settings, Pace(settings, pool.size), self.metrics), Trial(sink, health)
            session = _Session(intake, trial, sink, encoders)
            with health.watching_broker():
                while not health.stopping:
                    health.beat()
                    self.metrics.last_poll.set_to_current_time()
                    pool = self.bundles.current()
                    batch = intake.take()
                    lookup = schemas.of(batch)
                    if batch and lookup and trial.is_ready_for(batch, pool.pipeline):
                        self._attempt(batch, AvroNotes(lookup, settings), pool, session)

    def _process(self, batch: Batch, avro: AvroNotes, pool: Pool, session: _Session) -> None:
        watch = Stopwatch(self.health.heed_stop)
        limits = {topic: session.sink.limit(topic) for topic in session.encoders}
        outlets = Outlets(self.settings, session.encoders, limits)
        with session.trial.traced(batch):
            with watch.stage("read"):
                decoded = decode(batch, self._history, avro)
            inferred = infer(pool, decoded.notes, outlets, watch, here=batch.is_suspect)
            failures = decoded.failures + inferred.failures
            with watch.stage("serialise"):
                records = [*inferred.records, *dead_letters(failures, inferred.served, outlets)]
        served = (received.record for received in inferred.served)
        offsets = batch.offsets_after(failures, served, self.settings.max_failures)
        with watch.stage("commit"):
            session.sink.commit(records, offsets, batch.membership)
        session.intake.release(batch, offsets)
        count(self.metrics, batch, decoded, inferred, watch)

    def _attempt(self, batch: Batch, avro: AvroNotes, pool: Pool, session: _Session) -> None:
        try:
            try:
                self._process(batch, avro, pool, session)
                self._aborts = 0
            except Aborted as error:
                self._back_off(error)
        except BackendError:
            raise  # with its trace left: if it fails on this record alone, and passes the probe, the record is poison
        except NotesieveError:
            with suppress(NotesieveError):
                session.sink.commit([], batch.offsets_acquitted(), batch.membership)
            raise

    def _back_off(self, error: Aborted) -> None:
        self.metrics.aborts.inc()
        log.warning("batch_aborted", message=str(error))
        if isinstance(error, Refused):
            return  # each refusal halves a limit, so these end by themselves
        self._aborts += 1
        if self._aborts >= MAX_ABORTS:
            raise BrokerError(f"gave up after {MAX_ABORTS} aborted batches in a row, the last for: {error}")
        time.sleep(0.01 * 2 ** min(self._aborts, 7))


def _outputs(settings: Settings) -> dict[str, type[Event]]:
    """Returns the topics that the worker writes, each with its kind of event."""
    audit = {settings.audit_topic: AuditEvent} if settings.audit_strong_rate or settings.audit_weak_rate else {}
    return {
        settings.strong_topic: ResultEvent,
        settings.weak_topic: ResultEvent,
        settings.dead_topic: DeadLetter,
        **audit,
    }
