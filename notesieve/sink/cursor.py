"""Follows one partition: records in, and whole events out, with the position from which none would be missed."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from notesieve.shared.encodings.events import EventReader
from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.subscription import Joiner
from notesieve.sink.offsets import Position

Loss = Literal["not_an_event", "incomplete", "retention"]

# Another worker's open transaction can hide a result's later parts, for 15 minutes at most by Kafka's default.
PATIENCE_SECONDS = 1_000.0
_LONGEST_ID = 256


@dataclass(slots=True)
class _Unfinished:
    joiner: Joiner = field(default_factory=Joiner)
    offsets: list[int] = field(default_factory=list)
    since: float = field(default_factory=time.monotonic)


class Cursor:
    """`lose` is told of what will never reach the tables: why, from which offset, and how many records."""

    def __init__(self, stored: Position, lose: Callable[[Loss, int, int], None], reader: EventReader) -> None:
        self.stored = stored
        self.events: list[ResultEvent] = []  # whole, and not stored yet
        self.is_at_end = False
        self._lose = lose
        self._reader = reader
        self._expected = stored.start
        self._next_offset = stored.next_offset
        self._to_read_again = set(stored.waiting)
        self._unfinished: dict[tuple[str, Verdict], _Unfinished] = {}

    @property
    def position(self) -> Position:
        """Returns the position to store with `events`."""
        waiting = self._to_read_again.union(*(each.offsets for each in self._unfinished.values()))
        return Position(self._next_offset, tuple(sorted(waiting)))

    def mark_stored(self) -> None:
        self.stored, self.events = self.position, []

    def read(self, offset: int, value: bytes | None, log_start: Callable[[], int]) -> None:
        self._reach(offset, log_start)
        self._expected, self.is_at_end = offset + 1, False
        if offset in self._to_read_again:
            self._to_read_again.remove(offset)
        elif offset < (self._next_offset or 0):
            return  # it lies between waiting parts, and has been stored
        else:
            self._next_offset = offset + 1
        event = self._reader.result_in(value)
        if event is None or not _fits_the_tables(event):
            self._lose("not_an_event", offset, 1)
        elif event.parts == 1:
            self.events.append(event)
        else:
            self._join(event, offset)

    def reach_end(self, offset: int, log_start: Callable[[], int]) -> None:
        self._reach(offset, log_start)
        self._expected, self._next_offset, self.is_at_end = offset, max(offset, self._next_offset or 0), True

    def give_up_stale(self) -> None:
        """Forgets results whose other parts are not coming. The note's earlier result stands."""
        for key, unfinished in list(self._unfinished.items()):
            if self.is_at_end and time.monotonic() - unfinished.since > PATIENCE_SECONDS:
                self._lose("incomplete", unfinished.offsets[0], len(unfinished.offsets))
                del self._unfinished[key]

    def _reach(self, offset: int, log_start: Callable[[], int]) -> None:
        if self._expected is None or offset == self._expected:
            return
        if offset < self._expected:  # the log is shorter than it was, and the client has gone back to its start
            self._next_offset, self._to_read_again, self._unfinished = offset, set(), {}
            return
        if deleted_parts := {each for each in self._to_read_again if each < offset}:
            self._lose("retention", min(deleted_parts), len(deleted_parts))
            self._to_read_again -= deleted_parts
        # Transaction markers leave gaps too, but only retention moves the start of the log.
        unread = self._next_offset or 0
        if (deleted := min(log_start(), offset) - unread) > 0:
            self._lose("retention", unread, deleted)

    def _join(self, part: ResultEvent, offset: int) -> None:
        key = part.result_id, part.verdict
        unfinished = self._unfinished.setdefault(key, _Unfinished())
        unfinished.offsets.append(offset)
        # Decision paths are not stored, and would take most of the memory that a long note needs.
        lean = [entity.model_copy(update={"path": None}) if entity.path else entity for entity in part.entities]
        if whole := unfinished.joiner.add(part.model_copy(update={"entities": lean})):
            del self._unfinished[key]
            if _has_distinct_ids(whole):
                self.events.append(whole)
            else:
                self._lose("not_an_event", unfinished.offsets[0], len(unfinished.offsets))


def _fits_the_tables(event: ResultEvent) -> bool:
    """A worker's events always do. One that a database refused would hold up its partition for ever."""
    spans = [(entity.start, entity.end) for entity in event.entities]
    spans += [(each.start or 0, each.end or 0) for entity in event.entities for each in entity.attributes]
    return (
        0 <= event.revision < 2**63
        and 1 <= event.part <= event.parts
        and all(0 <= start < 2**31 and 0 <= end < 2**31 for start, end in spans)
        and all(len(entity.id) <= _LONGEST_ID and "\0" not in entity.id for entity in event.entities)
        and _has_distinct_ids(event)
    )


def _has_distinct_ids(event: ResultEvent) -> bool:
    return len({entity.id for entity in event.entities}) == len(event.entities)
