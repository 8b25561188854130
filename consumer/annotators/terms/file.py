"""A site's file of terms."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.results import Concept
from notesieve.shared.csv_rows import read_rows
from notesieve.shared.errors import ConfigError

SILENCE = "none"
MOST_CHARACTERS = 200
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0", "")

# A spreadsheet takes a cell that starts with one of these signs for a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@＝＋－＠]")


@dataclass(frozen=True, slots=True)
class Term:
    text: str
    label: str | None  # None silences the text
    match_case: bool
    concepts: tuple[Concept, ...]


def as_cell(text: str) -> str:
    """Returns a term's text in a form that a spreadsheet won't run, and that `read_terms` reads as it was."""
    return f"'{text}" if _FORMULA.match(text) else text


def read_terms(path: Path, labels: Sequence[str]) -> Iterator[tuple[str, Term]]:
    """Each term with its place in the file. No error quotes a term, which may have been copied from a note."""
    known: dict[str, str | None] = {label.lower(): label for label in labels} | {SILENCE: None}
    for place, row in read_rows(path, required=("text", "label")):
        text = row["text"].removeprefix("'") if _FORMULA.match(row["text"]) else row["text"]
        label, match_case = row["label"].lower(), row.get("match_case", row.get("match case", "")).lower()
        system, code, name = (row.get(column, "") for column in ("system", "code", "name"))
        if not 0 < len(text) <= MOST_CHARACTERS:
            raise ConfigError(f"{place}: a term needs a text of 1 to {MOST_CHARACTERS} characters")
        if label not in known:
            raise ConfigError(f"{place}: the label must be one of {', '.join(labels)} or {SILENCE}")
        if match_case not in _YES + _NO:
            raise ConfigError(f"{place}: match_case must be yes, no or empty")
        if bool(system) != bool(code):
            raise ConfigError(f"{place}: a concept needs both a system and a code")
        concepts = (Concept(system, code, name or None),) if code else ()
        yield place, Term(text, known[label], match_case in _YES, concepts)
