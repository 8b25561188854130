"""Gives a note's identity, and the keys of records."""

import json

from notesieve.shared.events import Note, ResultEvent

Identity = tuple[str | None, str]  # a note's source and id


def identity_of(note: Note | ResultEvent) -> Identity:
    return note.source, note.note_id


def replaced_id(note: Note) -> str | None:
    """Returns the id of the note that this one retracts by replacing it. A retracted note replaces none."""
    return note.replaces if note.replaces != note.note_id and note.status != "retracted" else None


def identity_key(source: str | None, note_id: str) -> bytes:
    """Returns the key of a result: the JSON array `[source, note_id]`, so that no two identities share one."""
    return json.dumps([source, note_id], separators=(",", ":")).encode()


def note_key(note: Note) -> bytes:
    """Returns the key of a note: its patient, so that one patient's notes stay in order, or else its identity."""
    return note.patient_id.encode() if note.patient_id else identity_key(note.source, note.note_id)
