"""Gives old notes revisions under which they never win over what has come live."""

import hashlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from confluent_kafka import Message

from notesieve.shared.encodings.framing import unframe, value_of
from notesieve.shared.events import Note
from notesieve.shared.feeds import Unreadable, decode_record
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.feeds.history import retraction
from notesieve.shared.keys import Identity, identity_of, note_key, replaced_id

BACKFILL_HEADER = "notesieve-backfill"

# With these, a worker's history could retract or outrank a live note.
_CLAIMS = ("superseded", "replaces_identifiers")


class _Live(NamedTuple):
    revision: int
    content: bytes


class _Old(NamedTuple):
    revision: int
    key: bytes
    is_replaced: bool


class Backfill:
    """Ranks an export's notes against the records that the notes topic holds.

    A note with no revision gets 0, which loses to any live one, even one that retention has since removed. All of one
    identity's old notes share a key, and so a partition, on which the later of equals stands.
    """

    def __init__(self, records: Iterable[Message], avro: AvroNotes | None = None) -> None:
        self._live: dict[Identity, _Live] = {}
        self._old: dict[Identity, _Old] = {}
        self.outranked = 0
        self.unread_avro = 0  # records that may be live notes, against which nothing could be ranked
        for record in records:
            is_old = BACKFILL_HEADER in dict(record.headers() or ())
            for note in decode_record(value_of(record), avro=avro):
                if isinstance(note, Note) and is_old:
                    self._note_old(note, record.key() or note_key(note))
                elif isinstance(note, Note):
                    self._note_live(note, max(record.timestamp()[1], 0))
                elif isinstance(note, Unreadable) and unframe(value_of(record)):
                    self.unread_avro += 1

    def rank(self, note: Note) -> Iterator[tuple[Note, bytes]]:
        """Yield what to send for one note of the export, each with its key."""
        yield from self._rank(note)
        # The worker would date this retraction now, so it goes as an old note of its own.
        if replaced := _replaced_by(note):
            yield from self._rank(replaced)

    def _rank(self, note: Note) -> Iterator[tuple[Note, bytes]]:
        identity = identity_of(note)
        old, live = self._old.get(identity), self._live.get(identity)
        if old and old.is_replaced and note.revision is not None and note.status != "retracted":
            return  # as on a live feed, a replacement outranks the note's own revisions
        revision = note.revision if note.revision is not None else old.revision if old else 0
        if live and live.content == _content(note):
            revision = live.revision  # it is the live revision, so a newer bundle's result should stand
        elif live:
            self.outranked += 1
            revision = min(revision, live.revision - 1)
        if revision >= 0:
            metadata = {name: value for name, value in note.metadata.items() if name not in _CLAIMS}
            ranked = note.model_copy(update={"revision": revision, "replaces": None, "metadata": metadata})
            key = old.key if old else note_key(note)
            self._note_old(ranked, key)
            yield ranked, key

    def _note_old(self, note: Note, key: bytes) -> None:
        identity, revision = identity_of(note), note.revision or 0
        if identity not in self._old or revision >= self._old[identity].revision:
            self._old[identity] = _Old(revision, key, note.status == "retracted" and "replaced_by" in note.metadata)

    def _note_live(self, note: Note, timestamp: int) -> None:
        revision = timestamp if note.revision is None else note.revision
        self._stand(note, revision)
        if replaced := _replaced_by(note):
            self._stand(replaced, max(revision, timestamp))

    def _stand(self, note: Note, revision: int) -> None:
        identity = identity_of(note)
        if identity not in self._live or revision >= self._live[identity].revision:
            self._live[identity] = _Live(revision, _content(note))


def _replaced_by(note: Note) -> Note | None:
    if old_id := replaced_id(note):
        return retraction((note.source, old_id), note.patient_id, note.note_id)
    return None


def _content(note: Note) -> bytes:
    """Return a digest of what the note says. An export and a live feed may differ in metadata alone."""
    fields = note.model_dump_json(exclude={"revision", "metadata", "replaces"})
    return hashlib.blake2b(fields.encode(), digest_size=16).digest()
