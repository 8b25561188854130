"""Reads the notes in a user's paths, and keeps count of what could not be read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from notesieve.display.output import warn
from notesieve.shared.errors import ConfigError, NotesieveError

if TYPE_CHECKING:
    from notesieve.shared.events import Note


class Order(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class InputError(NotesieveError):
    """Some of the input could not be read. The rest was."""


class Inputs:
    """Iterate for the notes, then call `check`. Each fault is told on stderr as it is met, and costs only itself."""

    def __init__(
        self,
        paths: Sequence[Path],
        id_column: str | None = None,
        text_column: str | None = None,
        source: str | None = None,
        encoding: str | None = None,
        date_order: Order | None = None,
    ) -> None:
        from notesieve.producer.inputs import find_files
        from notesieve.shared.feeds.columns import ReadOptions
        from notesieve.shared.text import codec_named

        codec = codec_named(encoding) if encoding else None
        if encoding and not codec:
            raise ConfigError(f"--encoding: there is no encoding called {encoding!r}")
        self.options = ReadOptions(id_column, text_column, source, codec, date_order.value if date_order else None)
        self._files = find_files(paths)
        sizes = [file.size for file in self._files]
        self.total_bytes = None if None in sizes else sum(size or 0 for size in sizes)
        self.read_bytes = 0
        self.notes = 0
        self.skipped: Counter[str] = Counter()
        self.unreadable = 0
        self.place = ""  # where the latest note came from

    def __iter__(self) -> Iterator["Note"]:
        from notesieve.producer.inputs import Patients, read_input
        from notesieve.shared.feeds import Skipped, Unreadable
        from notesieve.shared.feeds.history import History

        history, patients = History(), Patients()
        for file in self._files:
            before, notes_before = self.read_bytes, self.notes
            for outcome, position in read_input(file, self.options, history):
                self.read_bytes = before + position
                if isinstance(outcome, Skipped):
                    self.skipped[outcome.reason] += 1
                    if outcome.reason == "empty":  # most likely an export that failed
                        warn(f"{file.path}: is empty")
                elif isinstance(outcome, Unreadable):
                    self.unreadable += 1
                    place = f"{file.path}, line {outcome.line}" if outcome.line else str(file.path)
                    warn(f"{place}: {outcome.message} ({outcome.reason})")
                else:
                    self.notes += 1
                    self.place = f"{file.path}, note {self.notes - notes_before}"
                    if patients.clashes(outcome):
                        warn(f"{self.place}: has the same id as a note of a different patient, and counts as its edit")
                    yield outcome
            self.read_bytes = before + (file.size or 0)

    def includes(self, path: Path) -> bool:
        return any(file.path.resolve() == path.resolve() for file in self._files)

    def summary(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in sorted(self.skipped.items()))
        skipped = f"{self.skipped.total():,} skipped" + (f" ({reasons})" if reasons else "")
        return f"{self.notes:,} note{'' if self.notes == 1 else 's'} read, {skipped}, {self.unreadable:,} unreadable"

    def check(self) -> None:
        """Make the exit status tell of any fault."""
        if self.unreadable:
            raise InputError(f"some input could not be read: {self.summary()}")
