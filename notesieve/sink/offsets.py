"""Says how far each partition has been read. It is written with the rows, and only by the sink that last claimed it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, text

from notesieve.shared.errors import NotesieveError
from notesieve.shared.logs import get_logger
from notesieve.sink.database import APPLICATION_NAME, upsert
from notesieve.sink.tables import offsets

log = get_logger(__name__)

Partition = tuple[str, int]  # a topic, and a number

# A row's xmax is the transaction that is changing it. No timeout ends one whose client froze in the middle of a COPY.
_END_HOLDER = text("""
    SELECT pg_terminate_backend(holder.pid)
    FROM sink_offsets JOIN pg_stat_activity holder ON holder.backend_xid = sink_offsets.xmax
    WHERE topic = :topic AND partition = :number AND holder.pid <> pg_backend_pid()
        AND holder.application_name = :application AND holder.usename = session_user
""")


class Displaced(NotesieveError):
    """The stored position is not the one that this sink left: another has claimed it, or the database went back."""


@dataclass(frozen=True, slots=True)
class Position:
    next_offset: int | None = None  # None where nothing has been read
    waiting: tuple[int, ...] = ()  # the offsets of earlier records, which are parts of results that are not whole yet

    @property
    def start(self) -> int | None:
        """Reading resumes here."""
        return min(self.waiting, default=self.next_offset)


def claim(connection: Connection, partition: Partition, topic_id: str | None, owner: str) -> Position:
    """Takes the partition from whoever had it, and returns where they left off."""
    topic, number = partition
    if connection.dialect.name == "postgresql":
        connection.execute(_END_HOLDER, {"topic": topic, "number": number, "application": APPLICATION_NAME})
    new = upsert(connection, offsets).values(topic=topic, partition=number, owner=owner, **_cells(Position()))
    taking = new.on_conflict_do_update(index_elements=offsets.primary_key, set_={"owner": owner})
    row = connection.execute(taking.returning(offsets)).one()
    position = Position(row.next_offset, tuple(json.loads(row.waiting)))
    if topic_id and topic_id != row.topic_id:
        if row.topic_id:
            log.error("topic_replaced", topic=topic, partition=number)
            position = Position()
        connection.execute(offsets.update().where(_row_of(partition)).values(topic_id=topic_id, **_cells(position)))
    return position


def advance(connection: Connection, moves: Mapping[Partition, tuple[Position, Position]], owner: str) -> None:
    """Moves each partition from one position to the next. Call it first, so that a displaced sink locks no note."""
    for partition, (old, new) in sorted(moves.items()):
        as_left = (offsets.c.owner == owner) & offsets.c.next_offset.is_not_distinct_from(old.next_offset)
        if not connection.execute(offsets.update().where(_row_of(partition), as_left).values(_cells(new))).rowcount:
            raise Displaced(f"partition {partition[1]} of {partition[0]} is not as this sink left it")


def _row_of(partition: Partition) -> ColumnElement[bool]:
    return (offsets.c.topic == partition[0]) & (offsets.c.partition == partition[1])


def _cells(position: Position) -> dict[str, object]:
    return {"next_offset": position.next_offset, "waiting": json.dumps(position.waiting)}
