"""What the audit and feedback topics say, folded into memory. Applying a record twice changes nothing."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from confluent_kafka import Message

from notesieve.review.cases import Case, case_of
from notesieve.review.glossary import Glossary
from notesieve.shared.encodings.events import EventReader, NotAnEvent
from notesieve.shared.kafka import read_to_end
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.stream_events import AuditEvent, FeedbackEvent
from notesieve.shared.topics import AUDIT_DAYS

log = get_logger(__name__)

MOST_CASES = 100_000


class _Reply(NamedTuple):
    answer: FeedbackEvent | None  # None once it is withdrawn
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
    answers: dict[str, FeedbackEvent]  # by entity id, for those of `cases` that have one

    @property
    def bundles(self) -> list[str]:
        """The one that was sampled last comes first."""
        return list(dict.fromkeys(case.bundle for case in reversed(self.cases)))

    def of(self, bundle: str, feed: str = "") -> "Snapshot":
        """Returns the part that is from one bundle, and from one feed if one is named."""
        cases = [case for case in self.cases if case.bundle == bundle and feed in ("", case.feed)]
        return Snapshot(cases, {case.id: self.answers[case.id] for case in cases if case.id in self.answers})


class Ledger:
    """Keeps the newest `MOST_CASES` audit events since a time, or of the last 30 days. Any thread may use it."""

    def __init__(self, settings: Settings, since: datetime | None = None, feature_names: tuple[str, ...] = ()) -> None:
        self.unreadable = Counter(audit=0, feedback=0)
        self.glossary = Glossary()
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

    def answer(self, entity_id: str) -> FeedbackEvent | None:
        return reply.answer if (reply := self._replies.get(entity_id)) else None

    def forget_before(self, first_offsets: Mapping[int, int]) -> None:
        """Drops the cases that the audit topic's partitions no longer hold, as a restart would."""
        with self._lock:
            cases = self._cases.items()
            self._cases = {key: case for key, case in cases if case.offset >= first_offsets.get(case.partition, 0)}

    def snapshot(self) -> Snapshot:
        oldest = self._since.timestamp() if self._since else time.time() - timedelta(AUDIT_DAYS).total_seconds()
        with self._lock:
            self._cases = {key: case for key, case in self._cases.items() if case.time >= oldest}
            answers = {key: answer for key, (answer, *_) in self._replies.items() if answer and key in self._cases}
            return Snapshot(list(self._cases.values()), answers)

    def _apply_audit(self, record: Message) -> None:
        if (value := record.value()) is None:  # a site that compacts the topic erases a snippet this way
            with self._lock:
                self._cases.pop(_key_of(record), None)
            return
        event = self._reader.read(AuditEvent, value)
        case = case_of(event, record, self._feature_names)
        with self._lock:
            self.glossary.learn(event)
            self._cases[case.id] = case
            if len(self._cases) > MOST_CASES:
                del self._cases[next(iter(self._cases))]

    def _apply_feedback(self, record: Message) -> None:
        event = None if (value := record.value()) is None else self._reader.read(FeedbackEvent, value)
        entity_id = event.entity_id if event else _key_of(record)
        reply = _Reply(event, record.partition(), record.offset() or 0, record.timestamp()[1])
        with self._lock:
            if entity_id not in self._replies or reply.follows(self._replies[entity_id]):
                self._replies[entity_id] = reply


def _key_of(record: Message) -> str:
    return (record.key() or b"").decode(errors="replace")
