"""The public Python API runs the worker's pipeline, with no Kafka."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from pydantic import ValidationError

from notesieve.batches import batches
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Attribute, Concept, Entity, Summary
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note

__all__ = ["Analysis", "Attribute", "Concept", "Entity", "Extractor", "Note", "NotesieveError", "Summary", "explain"]


@dataclass(frozen=True, slots=True)
class Analysis:
    """This holds all that was found in one note."""

    entities: list[Entity]  # strong and weak, in the order of the text
    summary: Summary | None  # None if the note states no tumour of the patient's


class Extractor:
    """An extractor loads a bundle once, and finds entities with it. Threads may share one: they take turns."""

    def __init__(
        self,
        bundle: str | PathLike[str] | None = None,
        *,
        device: str = "auto",
        backend: str = "auto",
        threads: int | None = None,
        context_rules: str | PathLike[str] | None = None,
        terms: str | PathLike[str] | None = None,
        vocabulary: str | PathLike[str] | None = None,
    ) -> None:
        self._pipeline = Pipeline.load(
            _path(bundle),
            device=device,
            backend=backend,
            threads=threads,
            context_rules=_path(context_rules),
            terms=_path(terms),
            vocabulary=_path(vocabulary),
        )
        self._turn = threading.Lock()

    @property
    def labels(self) -> tuple[str, ...]:
        """These are the types of entity that the bundle finds."""
        return tuple(self._pipeline.bundle.labels)

    def extract(self, note: str | Note) -> list[Entity]:
        """Returns the note's strong and weak entities, in the order of its text."""
        return next(self.extract_many([note]))

    def extract_many(self, notes: Iterable[str | Note]) -> Iterator[list[Entity]]:
        """Does `extract` for each note in turn, but faster. It reads only a batch ahead, so `notes` may be endless."""
        return (analysis.entities for analysis in self.analyze_many(notes))

    def analyze(self, note: str | Note) -> Analysis:
        """Returns the note's entities, with the summary of its main tumour."""
        return next(self.analyze_many([note]))

    def analyze_many(self, notes: Iterable[str | Note]) -> Iterator[Analysis]:
        """Does `analyze` for each note in turn, in batches like those of `extract_many`."""
        if isinstance(notes, str | Note):
            raise TypeError("extract_many and analyze_many take several notes; extract and analyze take one")
        return self._analyze_batches(map(_as_note, notes))

    def _analyze_batches(self, notes: Iterable[Note]) -> Iterator[Analysis]:
        for batch in batches(notes):
            with self._turn:
                results = self._pipeline.process(batch).results
            yield from (Analysis(list(result.entities), result.summary) for result in results)


def explain(entity: Entity) -> list[str]:
    """Says why a weak entity is weak, in a few plain sentences. For a strong one the list is empty."""
    return list(entity.reasons)


def _as_note(note: str | Note) -> Note:
    if isinstance(note, Note):
        return note
    if not isinstance(note, str):
        raise TypeError(f"a note is a str or a notesieve.Note, not {type(note).__name__}")
    try:
        return Note(note_id="text", text=note)
    except ValidationError as error:
        raise NotesieveError(f"this text can't be a note: {error.errors()[0]['msg']}") from None


def _path(path: str | PathLike[str] | None) -> Path | None:
    return None if path is None else Path(path)
