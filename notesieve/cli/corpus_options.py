"""What `train`, `fit` and `evaluate` share: the `--types` flag, and reading corpora with a report on stderr."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.shared.errors import ConfigError

if TYPE_CHECKING:
    from notesieve.corpora import AnnotatedNote

TypesOption = Annotated[
    str | None,
    typer.Option(
        "--types",
        metavar="OLD[=NEW],…",
        help="The corpus's types to keep, and any new names: Medication=medication,Sign_symptom.",
        show_default="all",
    ),
]


def parse_types(types: str) -> dict[str, str]:
    names: dict[str, str] = {}
    for item in filter(str.strip, types.split(",")):
        parts = [part.strip() for part in item.split("=")]
        if len(parts) > 2 or not all(parts):
            raise ConfigError(f"--types: {item.strip()!r} should be TYPE or TYPE=NEW_NAME")
        if names.setdefault(parts[0], parts[-1]) != parts[-1]:
            raise ConfigError(f"--types: {parts[0]!r} is given two names")
    if not names:
        raise ConfigError("--types names no type")
    return names


def load_corpus(paths: Sequence[Path], types: str | None) -> list["AnnotatedNote"]:
    from notesieve.corpora import read_corpus

    names = None if types is None else parse_types(types)
    notes: list[AnnotatedNote] = []
    found: set[str] = set()
    for path in paths:
        corpus = read_corpus(path, names)
        notes += corpus.notes
        found.update(corpus.report.types)
        mentions = sum(len(note.mentions) for note in corpus.notes)
        tell(f"{path}: {len(corpus.notes):,} notes, {mentions:,} mentions")
        for line in corpus.report.lines():
            tell(f"  {line}")
    if names and found and (missing := [name for name in names if name not in found]):
        message = f"--types: the corpus has no {missing}. Its types are {sorted(found)}"
        if len(missing) == len(names):
            raise ConfigError(message)
        tell(f"warning: {message}")
    return notes


def tell(message: str) -> None:
    """Type names and file names come from the corpus, and must not steer the terminal."""
    from notesieve.display.styles import harmless

    print(harmless(message), file=sys.stderr)
