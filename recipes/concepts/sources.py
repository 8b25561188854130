"""The open vocabularies, as gzipped TSV with the columns `system code name synonyms parents category xrefs`."""

import gzip
from dataclasses import dataclass
from pathlib import Path

from notesieve.consumer.results import Concept


@dataclass(frozen=True, slots=True)
class Row:
    concept: Concept
    name: str
    synonyms: list[str]
    parents: list[str]
    categories: list[str]
    xrefs: list[str]

    def refers_to(self, prefix: str) -> list[str]:
        return [each.removeprefix(prefix) for each in self.xrefs if each.startswith(prefix)]

    def is_under(self, *categories: str) -> bool:
        return any(each.startswith(categories) for each in self.categories)


def read(folder: Path, name: str) -> list[Row]:
    with gzip.open(folder / f"{name}.tsv.gz", "rt", encoding="utf-8", newline="\n") as file:
        lines = [line.rstrip("\r\n").split("\t") for line in file][1:]
    return [
        Row(Concept(system, code, name), name, *(cell.split("|") if cell else [] for cell in lists))
        for system, code, name, *lists in lines
    ]


def is_abbreviation(name: str) -> bool:
    """Tell whether a synonym is too short to trust. The written lists decide such names, with their context."""
    return len(name) <= 3 or (len(name) <= 5 and not name[1:].islower())
