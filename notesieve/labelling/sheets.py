"""What is handed to a labelling tool, whichever it is."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from notesieve.consumer.results import Entity
from notesieve.shared.events import Note

_COLOURS = (
    *("#f4a582", "#92c5de", "#b8e186", "#f1b6da", "#fee08b", "#b2abd2"),
    *("#80cdc1", "#dfc27d", "#c7c7c7", "#ffb3b3", "#a6e3f5", "#d9d96b"),
)
# A browser drops NUL, and a file's reader drops a byte order mark. Either would shift every offset after it.
_AS_SPACES = str.maketrans("\0\ufeff", "  ")


@dataclass(frozen=True)
class Sheet:
    """One note, with the entities that are filled in."""

    name: str  # ours, and safe as a file's name
    note: Note
    entities: Sequence[Entity]

    @property
    def text(self) -> str:
        return self.note.text.translate(_AS_SPACES)


@dataclass(frozen=True)
class Sample:
    sheets: Sequence[Sheet]
    labels: Sequence[str]
    prefilled_by: str | None  # the bundle's id

    @property
    def colours(self) -> dict[str, str]:
        return dict(zip(self.labels, cycle(_COLOURS)))
