"""Holds what is handed to a labelling tool, whichever it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from notesieve.consumer.results import Entity
from notesieve.shared.definitions import Definitions
from notesieve.shared.events import Note

_COLOURS = (
    "#d9541e",
    "#1f77b4",
    "#2e8b34",
    "#c2399b",
    "#a67c00",
    "#6a4fc4",
    "#0f8b8d",
    "#8c564b",
    "#5f6b76",
    "#d62748",
)
# A browser drops NUL, and a file's reader drops a byte order mark. Either would shift every offset after it.
_AS_SPACES = str.maketrans("\0\ufeff", "  ")


@dataclass(frozen=True)
class Sheet:
    """This is one note, with the entities that are filled in."""

    name: str  # ours, and safe as a file's name
    note: Note
    entities: Sequence[Entity]

    @property
    def text(self) -> str:
        return self.note.text.translate(_AS_SPACES)


@dataclass(frozen=True)
class Sample:
    sheets: Sequence[Sheet]
    definitions: Definitions  # of every type that the bundle finds
    prefilled_by: str | None  # the bundle's id

    @property
    def colours(self) -> dict[str, str]:
        """Maps each type to its colour."""
        return {each.label: colour for each, colour in zip(self.definitions.types, cycle(_COLOURS))}
