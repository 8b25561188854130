"""What the audit and feedback topics say, folded into memory. Applying a record twice changes nothing."""

import hashlib
import threading
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np
from confluent_kafka import Message

from notesieve.consumer.arrays import Floats
from notesieve.consumer.noise.explain import reasons_for
from notesieve.shared.encodings.events import EventReader, NotAnEvent
from notesieve.shared.events import Answer, Verdict
from notesieve.shared.kafka import read_to_end
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import AuditEvent, FeedbackEvent

log = get_logger(__name__)

MOST_CASES = 100_000
_KEPT_SECONDS = 30 * 86_400


@dataclass(frozen=True, slots=True)
class Case:
    """One sampled entity."""

    id: str
    label: str
    verdict: Verdict
    probability: float
    bundle: str
    feed: str
    note: tuple[str | None, str]
    sampling_rate: float
    time: float  # of its record, in seconds since the epoch
    # Its place in the random order of review. The id won't do: it decided the sampling, so it hints at the verdict.
    lot: bytes
    passage: tuple[str, str, str]  # before the entity, the entity, and after it
    reasons: tuple[str, ...]
    features: Floats | None  # in the order that the ledger was asked for, if the event has them all


class _Reply(NamedTuple):
    answer: Answer | None  # None once it is withdrawn
    partition: int | None
    offset: int
    timestamp: int

    def follows(self, other: "_Reply") -> bool:
        """Another tool may place a key in another partition, and offsets say nothing across partitions."""
        if self.partition == other.partition:
            return self.offset > other.offset
        return (self.timestamp, self.partition) > (other.timestamp, other.partition)


@dataclass(frozen=True)
class Snapshot:
    cases: list[Case]  # the oldest first
    answers: dict[str, Answer]  # by entity id, for those of `cases` that have one

    @property
    def bundles(self) -> list[str]:
        """The one that was sampled last comes first."""
        return list(dict.fromkeys(case.bundle for case in reversed(self.cases)))


class Ledger:
    """Keeps the newest `MOST_CASES` audit events since a time, or of the last 30 days. Any thread may use it."""

    def __init__(self, settings: Settings, since: datetime | None = None, feature_names: tuple[str, ...] = ()) -> None:
        self.unreadable = Counter(audit=0, feedback=0)
        self._settings = settings
        self._reader = EventReader(settings)
        self._since = since
        self._feature_names = feature_names
        self._cases: dict[str, Case] = {}
        self._replies: dict[str, _Reply] = {}
        self._lock = threading.Lock()

    def catch_up(self) -> None:
        """Reads all that the two topics hold now."""
        for record in read_to_end(self._settings, (self._settings.audit_topic, self._settings.feedback_topic)):
            self.apply(record)

    def apply(self, record: Message) -> None:
        topic = "audit" if record.topic() == self._settings.audit_topic else "feedback"
        try:
            (self._apply_audit if topic == "audit" else self._apply_feedback)(record)
        except NotAnEvent:
            self.unreadable[topic] += 1
            log.warning("unreadable_event", topic=topic, partition=record.partition(), offset=record.offset())

    def case(self, entity_id: str) -> Case | None:
        return self._cases.get(entity_id)

    def snapshot(self) -> Snapshot:
        oldest = self._since.timestamp() if self._since else time.time() - _KEPT_SECONDS
        with self._lock:
            self._cases = {key: case for key, case in self._cases.items() if case.time >= oldest}
            answers = {key: answer for key, (answer, *_) in self._replies.items() if answer and key in self._cases}
            return Snapshot(list(self._cases.values()), answers)

    def _apply_audit(self, record: Message) -> None:
        if (value := record.value()) is None:  # a site that compacts the topic erases a snippet this way
            with self._lock:
                self._cases.pop(_key_of(record), None)
            return
        case = self._case_of(self._reader.read(AuditEvent, value), record.timestamp()[1] / 1000)
        with self._lock:
            self._cases[case.id] = case
            if len(self._cases) > MOST_CASES:
                del self._cases[next(iter(self._cases))]

    def _apply_feedback(self, record: Message) -> None:
        event = None if (value := record.value()) is None else self._reader.read(FeedbackEvent, value)
        entity_id = event.entity_id if event else _key_of(record)
        reply = _Reply(event.answer if event else None, record.partition(), record.offset() or 0, record.timestamp()[1])
        with self._lock:
            if entity_id not in self._replies or reply.follows(self._replies[entity_id]):
                self._replies[entity_id] = reply

    def _case_of(self, event: AuditEvent, seconds: float) -> Case:
        entity, snippet, start, end = event.entity, event.snippet, event.snippet_start, event.snippet_end
        names = self._feature_names
        has_features = names and all(name in event.features for name in names)
        return Case(
            id=entity.id,
            label=entity.label,
            verdict=event.verdict,
            probability=entity.probability,
            bundle=event.bundle,
            feed=event.feed,
            note=(event.source, event.note_id),
            sampling_rate=event.sampling_rate,
            time=seconds,
            lot=hashlib.sha256(entity.id.encode()).digest(),
            passage=(snippet[:start], snippet[start:end], snippet[end:]),
            reasons=tuple(reasons_for(entity)) if event.verdict == "weak" else (),
            features=np.array([event.features[name] for name in names], np.float32) if has_features else None,
        )


def _key_of(record: Message) -> str:
    return (record.key() or b"").decode(errors="replace")
