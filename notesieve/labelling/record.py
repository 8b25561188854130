"""A sample's folder lists the notes that were drawn, so that a later sample can keep clear of them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import BaseModel, TypeAdapter, ValidationError

from notesieve.corpora.files import DRAWN_FILE
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note
from notesieve.shared.keys import Identity


class _Drawn(BaseModel):
    source: str | None
    note_id: str
    patient_id: str | None
    text_sha256: str


_RECORD = TypeAdapter(dict[str, _Drawn])  # by the note's name in the sample


@dataclass(frozen=True)
class Earlier:
    """Holds the notes of earlier samples, with their patients and texts."""

    identities: frozenset[Identity]
    patients: frozenset[str]  # of any source, as a hospital's systems mostly share them
    digests: frozenset[str]

    @classmethod
    def read(cls, folders: Iterable[Path]) -> Self:
        notes = [note for folder in folders for note in _read_record(folder).values()]
        return cls(
            identities=frozenset((note.source, note.note_id) for note in notes),
            patients=frozenset(note.patient_id for note in notes if note.patient_id),
            digests=frozenset(note.text_sha256 for note in notes),
        )

    def bars(self, note: Note) -> bool:
        """Returns whether this is one of those notes, a copy, replacement or addendum of one, or its patient's."""
        return (
            any((note.source, name) in self.identities for name in (note.note_id, note.replaces, note.appends))
            or note.patient_id in self.patients
            or (bool(self.digests) and _digest(note.text) in self.digests)
        )


def record_of(notes: Mapping[str, Note]) -> str:
    drawn = {
        name: _Drawn(
            source=note.source, note_id=note.note_id, patient_id=note.patient_id, text_sha256=_digest(note.text)
        )
        for name, note in notes.items()
    }
    return _RECORD.dump_json(drawn, indent=1).decode()


def _read_record(folder: Path) -> dict[str, _Drawn]:
    path = folder / DRAWN_FILE
    try:
        return _RECORD.validate_json(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"--exclude takes a folder that `notesieve sample` wrote: {path}: {error.strerror}") from None
    except ValidationError:
        raise ConfigError(f"--exclude: {path} is not as `notesieve sample` wrote it") from None


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode()).hexdigest()
