"""Tells what became of a corpus's notes and spans on the way in."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path


class Irregularity(Enum):
    """Says what was amiss with a span, and what was done about it."""

    OVERLAPPING = "overlapping another, left out"
    DUPLICATE = "given twice, counted once"
    DISCONTINUOUS = "discontinuous, read from first piece to last"
    MISALIGNED = "misaligned (empty, outside the text, or not the quoted text), left out"
    RECOUNTED = "counted in other units or line ends, moved onto the quoted text"
    PADDED = "with space at an edge, trimmed"
    INSIDE_WORD = "starting or ending inside a word, kept"
    UNTYPED = "with no type, left out"


class Caveat(Enum):
    """Says what a user should know of a note that comes from a labelling tool."""

    UNSUBMITTED = "tasks that nobody has submitted, left out"
    SKIPPED = "tasks that were skipped or rejected, left out"
    COPIED = "tasks whose annotation is a copy of the predictions that nobody opened, left out"
    UNCHECKED = "notes that still have their UNCHECKED mark, left out"
    EMPTY = "notes with an empty .ann file, read as having no entities"
    DISPUTED = "tasks whose annotations differ, read from the ground truth or else the latest"
    PREFILLED = "warning: notes that were pre-filled, so that scores on them flatter the model that filled them"


@dataclass
class ReadingReport:
    types: Counter[str] = field(default_factory=Counter)  # every span in the files, by the files' own type names
    unselected: int = 0  # spans of types that were not asked for
    counts: Counter[Irregularity | Caveat] = field(default_factory=Counter)
    first_places: dict[Irregularity | Caveat, str] = field(default_factory=dict)
    skipped_files: list[Path] = field(default_factory=list)  # in a folder, and no part of the corpus
    events: int = 0  # notes that are notesieve's own strong events

    def add(self, kind: Irregularity | Caveat, place: str) -> None:
        self.counts[kind] += 1
        self.first_places.setdefault(kind, place)

    def lines(self) -> list[str]:
        lines = [f"spans of types that were not selected: {self.unselected:,}"] if self.unselected else []
        lines += [
            f"{subject}{kind.value}: {self.counts[kind]:,} (first at {self.first_places[kind]})"
            for subject, kinds in (("spans ", list(Irregularity)), ("", list(Caveat)))
            for kind in kinds
            if self.counts[kind]
        ]
        if self.skipped_files:
            lines.append(f"files not read: {len(self.skipped_files):,} (first {self.skipped_files[0]})")
        if self.events:
            lines.append(
                f"warning: {self.events:,} of these notes are events that notesieve wrote. Unless their entities "
                "were corrected, they are a model's predictions, and a score against them says nothing of its precision"
            )
        return lines
