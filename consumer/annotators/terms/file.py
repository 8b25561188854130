"""A site's file of terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.results import Concept
from notesieve.shared.csv_rows import read_rows
from notesieve.shared.errors import ConfigError

_SILENCE = "none"
_MOST_CHARACTERS = 200
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    label: str | None  # None silences the text
    match_case: bool
    concepts: tuple[Concept, ...]


def read_terms(path: Path, labels: Sequence[str]) -> Iterator[tuple[str, Term]]:
    """Each term with its place in the file. No error quotes a term, which may have been copied from a note."""
    known: dict[str, str | None] = {label.lower(): label for label in labels} | {_SILENCE: None}
    for place, row in read_rows(path, required=("text", "label")):
        label, match_case = row["label"].lower(), row.get("match_case", "").lower()
        system, code, name = (row.get(column, "") for column in ("system", "code", "name"))
        if not 0 < len(row["text"]) <= _MOST_CHARACTERS:
            raise ConfigError(f"{place}: a term needs a text of 1 to {_MOST_CHARACTERS} characters")
        if label not in known:
            raise ConfigError(f"{place}: the label must be one of {', '.join(labels)} or {_SILENCE}")
        if match_case not in _YES + _NO:
            raise ConfigError(f"{place}: match_case must be yes, no or empty")
        if bool(system) != bool(code):
            raise ConfigError(f"{place}: a concept needs both a system and a code")
        concepts = (Concept(system, code, name or None),) if code else ()
        yield place, Term(row["text"], known[label], match_case in _YES, concepts)
