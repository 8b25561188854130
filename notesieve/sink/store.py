"""Writes whole events to the tables, by the subscriber's rule."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from operator import itemgetter
from typing import TypeVar

from sqlalchemy import Connection, Table, select

from notesieve.shared.events import ResultEvent, Verdict
from notesieve.shared.subscription import standing
from notesieve.sink import rows, tables
from notesieve.sink.database import upsert

Item = TypeVar("Item")

_AT_ONCE = 2_000  # keys or rows in one statement


def store(connection: Connection, events: Iterable[ResultEvent]) -> list[ResultEvent]:
    """Stores the events, which come in their topics' order. Returns those that lost to a revision stored earlier."""
    latest: dict[Verdict, dict[str, ResultEvent]] = {"strong": {}, "weak": {}}
    for event in standing(events).values():
        latest[event.verdict][rows.note_key(event)] = event
    outdated = []
    for verdict, by_key in latest.items():
        for keys in _chunks(sorted(by_key)):  # sinks that lock rows in one order can't deadlock
            winners = _raise_revisions(connection, verdict, {key: by_key[key].revision for key in keys})
            outdated += [by_key[key] for key in keys if key not in winners]
            _delete(connection, verdict, sorted(winners))
            _insert(connection, {key: by_key[key] for key in winners if by_key[key].status != "retracted"})
    return outdated


def _raise_revisions(connection: Connection, verdict: Verdict, revisions: Mapping[str, int]) -> set[str]:
    """Returns the keys whose revision stands. The database compares, as another writer may have the same note."""
    table = tables.revisions
    new = upsert(connection, table)
    statement = new.on_conflict_do_update(
        index_elements=table.primary_key,
        set_={"revision": new.excluded.revision},
        where=new.excluded.revision >= table.c.revision,
    ).returning(table.c.note_key)
    values = [{"note_key": key, "verdict": verdict, "revision": revision} for key, revision in revisions.items()]
    return set(connection.scalars(statement, values))


def _delete(connection: Connection, verdict: Verdict, keys: list[str]) -> None:
    old = tables.entities.c.note_key.in_(keys) & (tables.entities.c.verdict == verdict)
    old_ids = select(tables.entities.c.entity_id).where(old)
    for table in (tables.attributes, tables.concepts):
        connection.execute(table.delete().where(table.c.entity_id.in_(old_ids), table.c.entity_verdict == verdict))
    connection.execute(tables.entities.delete().where(old))
    if verdict == "strong":
        connection.execute(tables.notes.delete().where(tables.notes.c.note_key.in_(keys)))


def _insert(connection: Connection, events: Mapping[str, ResultEvent]) -> None:
    now = datetime.now(UTC).replace(tzinfo=None)
    strong = ((key, event) for key, event in events.items() if event.verdict == "strong")
    _load(connection, tables.notes, (rows.note_row(event, key, now) for key, event in strong))
    _load(connection, tables.entities, (row for key, event in events.items() for row in rows.entity_rows(event, key)))
    _load(connection, tables.attributes, (row for event in events.values() for row in rows.attribute_rows(event)))
    _load(connection, tables.concepts, (row for event in events.values() for row in rows.concept_rows(event)))


def _load(connection: Connection, table: Table, new: Iterable[rows.Row]) -> None:
    if connection.dialect.name == "sqlite":
        for chunk in _chunks(new):
            connection.execute(table.insert(), rows.without_nul(chunk))
        return
    names = table.columns.keys()
    columns = ", ".join(f'"{name}"' for name in names)
    with connection.connection.cursor() as cursor, cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN") as copy:  # type: ignore[attr-defined]
        for cells in map(itemgetter(*names), new):
            copy.write_row([rows.without_nul(cell) if type(cell) is str and "\0" in cell else cell for cell in cells])


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    rest = iter(items)
    while chunk := list(islice(rest, _AT_ONCE)):
        yield chunk
