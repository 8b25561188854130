"""Hands cases to reviewers and takes their answers, so that nobody replaces or withdraws another's."""

import threading
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from confluent_kafka import Message

from notesieve.review.cases import Case
from notesieve.review.dealer import Dealer
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.ledger import Ledger
from notesieve.shared.errors import NotesieveError
from notesieve.shared.stream_events import FeedbackEvent

_PATIENCE_SECONDS = 10.0
_RECLAIM_SECONDS = 3.0  # after a restart, the pages that were open renew their holds within this time

# How a case stands for one seat: `open` to its answer, its answer is `saving` or `saved`, another has `answered` it or
# has `taken` it to review, or it is `gone` from the sample.
Standing = Literal["open", "saving", "saved", "answered", "taken", "gone"]


class AnsweredByAnother(NotesieveError):
    """The entity's answer is another reviewer's, and stands."""


class Unconfirmed(NotesieveError):
    """The broker has neither stored nor refused the record yet."""


@dataclass(frozen=True)
class Seat:
    """Who is asking. People may share a name, so each open page has an id as well. A script has none."""

    reviewer: str
    page: str = ""

    @property
    def holder(self) -> str:
        return self.page or self.reviewer


class Desk:
    """Any thread may use it."""

    def __init__(self, ledger: Ledger, writer: FeedbackWriter) -> None:
        self._ledger, self._writer, self._dealer = ledger, writer, Dealer()
        self._authors: dict[str, Seat] = {}  # by entity id: who last wrote, since the service started
        self._deliveries: dict[str, Future[Message]] = {}  # by entity id: the records that are on their way
        self._reclaimed_by = time.monotonic() + _RECLAIM_SECONDS
        self._lock = threading.Lock()

    def deal(self, cases: Sequence[Case], seat: Seat, skipped: Collection[str], wanted: str) -> Case | None:
        if seat.page:
            time.sleep(max(self._reclaimed_by - time.monotonic(), 0))
        with self._up_to_date():
            waiting = [case for case in cases if case.id not in self._deliveries and not self._ledger.answer(case.id)]
            return self._dealer.deal(waiting, seat.holder, skipped, wanted)

    def standing(self, entity_id: str, seat: Seat) -> Standing:
        """An open case is held for the seat from now on."""
        with self._up_to_date():
            if self._ledger.case(entity_id) is None:
                return "gone"
            if settled := self._answered(entity_id, seat):
                return settled
            return "open" if self._dealer.hold(entity_id, seat.holder) else "taken"

    def write(self, entity_id: str, seat: Seat, event: FeedbackEvent | None) -> None:
        """Stores an answer, or withdraws one with None. It returns once the broker has the record."""
        with self._up_to_date():
            settled = self._answered(entity_id, seat)
            if settled == "answered":
                raise AnsweredByAnother("Another reviewer has answered that one, and their answer stands.")
            if event is None and settled is None:
                return
            self._dealer.hold(entity_id, seat.holder)  # else a withdrawn case would be the next that anyone is dealt
            delivery = self._deliveries[entity_id] = self._writer.send(entity_id, event)
            self._authors[entity_id] = seat
        if not self._writer.has_outcome(delivery, _PATIENCE_SECONDS):
            raise Unconfirmed("Not confirmed: Kafka has not answered yet, and may still store it.")
        self._ledger.apply(delivery.result())

    def script_that_answered(self, entity_id: str) -> Seat | None:
        author = self._authors.get(entity_id)
        return author if author and not author.page else None

    def _answered(self, entity_id: str, seat: Seat) -> Standing | None:
        is_author = self._authors.get(entity_id, seat) == seat
        if entity_id in self._deliveries:
            return "saving" if is_author else "answered"
        if given := self._ledger.answer(entity_id):
            return "saved" if is_author and given.reviewer == seat.reviewer else "answered"
        return None

    @contextmanager
    def _up_to_date(self) -> Iterator[None]:
        """Takes the lock, and first enters the records that the broker has stored meanwhile."""
        with self._lock:
            for entity_id, delivery in list(self._deliveries.items()):
                if self._writer.has_outcome(delivery):
                    if delivery.exception() is None:
                        self._ledger.apply(delivery.result())
                    del self._deliveries[entity_id]
            yield
