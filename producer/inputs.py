"""Reads the files, folders and pipes that a user names, as one stream of outcomes."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import cast

from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Note
from notesieve.shared.feeds import Outcome, Unreadable
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.feeds.files import read_file
from notesieve.shared.feeds.history import History, Recent
from notesieve.shared.keys import Identity, identity_of

STDIN = Path("-")
_DOCUMENT_SUFFIX = re.compile(r"\.(txt|text|md|html?|rtf|pdf|docx)(\.gz)?$", re.IGNORECASE)
_LITTER = re.compile(r"\..*|~\$.*|.*~|__MACOSX|Thumbs\.db|desktop\.ini", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True, slots=True)
class InputFile:
    path: Path
    name: str | None  # the note's id, should the file be one bare document
    size: int | None  # None for a pipe


class Patients:
    """Notices when one identity is given to different patients, so that one's note would replace another's."""

    def __init__(self) -> None:
        self._patients: Recent[Identity, str] = Recent()

    def clashes(self, note: Note) -> bool:
        if not note.patient_id or note.status == "retracted":
            return False
        identity = identity_of(note)
        earlier = self._patients.get(identity, note.patient_id)
        self._patients[identity] = note.patient_id
        return earlier != note.patient_id


def find_files(paths: Sequence[Path]) -> list[InputFile]:
    """Returns every file, in the order given and within a folder in natural order.

    A wrong path stops us before any work.
    """
    files = []
    owners: dict[str, Path] = {}
    for given in paths:
        if given == STDIN:
            files.append(InputFile(given, None, None))
            continue
        try:
            given.stat()
            found = _walk(given) if given.is_dir() else [given]
        except OSError as error:
            raise ConfigError(f"can't read {error.filename}: {error.strerror}") from None
        if not found:
            raise ConfigError(f"{given} holds no files")
        for path in found:
            name = path.relative_to(given if path != given else given.parent).as_posix()
            name = _DOCUMENT_SUFFIX.sub("", name)
            if owners.setdefault(name, path) != path:  # else one document would pass for an edit of the other
                name = path.absolute().as_posix()
            files.append(InputFile(path, name, path.stat().st_size if path.is_file() else None))
    return files


def read_input(file: InputFile, options: ReadOptions, history: History | None = None) -> Iterator[tuple[Outcome, int]]:
    """Yield the file's outcomes, each with the number of bytes read so far. `history` joins it to earlier files."""
    try:
        with _open(file.path) as stream:
            for outcome in (history or History()).follow(read_file(stream, file.path, file.name, options)):
                yield outcome, stream.tell() if file.size else 0
    except OSError as error:
        yield Unreadable("unreadable_file", error.strerror or "the file can't be read"), 0


def _open(path: Path) -> AbstractContextManager[BufferedReader]:
    return nullcontext(cast(BufferedReader, sys.stdin.buffer)) if path == STDIN else path.open("rb")


def _walk(folder: Path) -> list[Path]:
    def stop(error: OSError) -> None:
        raise error

    found = []
    for parent, folders, names in os.walk(folder, onerror=stop):
        folders[:] = [name for name in folders if not _LITTER.fullmatch(name)]
        found += [Path(parent, name) for name in names if not _LITTER.fullmatch(name)]
    # A pipe in a folder would block us for ever. A dangling link stays, to be reported.
    return sorted((path for path in found if path.is_file() or not path.exists()), key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """Message 2 comes before message 10, as a later edit must follow the earlier."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"([0-9]+)", path.as_posix()))]
