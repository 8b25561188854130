"""Reads a site's names, from a CSV file or from a download of OMOP's Athena."""

import csv
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import get_args

from notesieve.consumer.annotators.concepts.entity_types import type_of
from notesieve.consumer.annotators.concepts.keys import Kind
from notesieve.consumer.results import Concept
from notesieve.shared.csv_rows import is_rounded, read_rows
from notesieve.shared.errors import ConfigError
from notesieve.shared.text import text_lines

Folder = Path | zipfile.Path

# The kinds of entity that each of OMOP's domains answers for, each with a handicap where it is a second choice.
_DOMAINS: dict[str, dict[Kind, int]] = {
    "Condition": {"disease": 0},
    "Drug": {"drug": 0},
    "Measurement": {"test": 0, "gene": 0},
    "Procedure": {"procedure": 0, "test": 1},
    "Regimen": {"drug": 1},
    "Device": {"procedure": 1},
    "Observation": {"disease": 1},
}
_CONCEPT_COLUMNS = (
    *("concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_class_id"),
    *("standard_concept", "concept_code", "invalid_reason"),
)
_SYNONYM_COLUMNS = ("concept_id", "concept_synonym_name", "language_concept_id")
_SYSTEMS = {"ICD10CM": "ICD-10-CM"}
_ENGLISH = ("4180186", "0", "")
_SYNONYM, _SECOND_CHOICE, _NOT_STANDARD = 1, 2, 4  # what each adds to a rank


@dataclass(frozen=True, slots=True)
class Entry:
    name: str
    kind: Kind
    concepts: tuple[Concept, ...]  # each of another system
    rank: int  # of two concepts with one name, the lower wins


def read_entries(source: Path, system: str | None) -> Iterator[Entry]:
    """Yield the names of a CSV file, or of an Athena download as a folder, a ZIP file or its CONCEPT.csv."""
    try:
        if source.is_dir():
            yield from _read_athena(source)
        elif source.suffix.lower() == ".zip":
            with zipfile.ZipFile(source) as archive:
                yield from _read_athena(zipfile.Path(archive))
        elif source.name.lower() == "concept.csv" and _has_concept_ids(source):
            yield from _read_athena(source.parent)
        else:
            yield from _read_csv(source, system)
    except OSError as error:
        raise ConfigError(f"can't read {source}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ConfigError(f"{source} is no sound ZIP file: {error}") from None


def _read_csv(path: Path, default_system: str | None) -> Iterator[Entry]:
    concepts: dict[tuple[str, str], Concept] = {}
    for place, row in read_rows(path, required=("code", "name")):
        system, code, name = map(_one_line, (row.get("system") or default_system or "", row["code"], row["name"]))
        if not system:
            raise ConfigError(f"{place}: no system; add a column `system`, or give --system")
        if not (code and name):
            raise ConfigError(f"{place}: a row needs a code and a name")
        if is_rounded(code):  # SNOMED CT's codes have up to 18 digits
            raise ConfigError(f"{place}: a spreadsheet has rounded the code to {code}; save that column as text")
        kinds: Sequence[Kind] = get_args(Kind)
        if label := row.get("label"):
            if not (entity_type := type_of(label)):
                raise ConfigError(f"{place}: the label must be empty, or a type such as medication, problem or test")
            kinds = [entity_type.kind]
        concept = concepts.setdefault((system, code), Concept(system, code, name))
        for each in filter(None, (name, *row.get("synonyms", "").split("|"))):
            yield from (Entry(each, kind, (concept,), 0 if each == concept.name else _SYNONYM) for kind in kinds)


def _read_athena(folder: Folder) -> Iterator[Entry]:
    files = {each.name.lower(): each for each in folder.iterdir()}
    if "concept.csv" not in files:
        raise ConfigError(f"{folder} has no CONCEPT.csv; give Athena's download, or a CSV file")
    kept: dict[str, tuple[str, tuple[Concept, ...]]] = {}
    for row in _table(files["concept.csv"], _CONCEPT_COLUMNS):
        concept_id, name, domain, vocabulary, concept_class, standard, code, invalid = row
        # Our system RxNorm is of ingredients, and a brand reaches those through the shipped index.
        is_product = vocabulary.startswith("RxNorm") and concept_class != "Ingredient"
        if domain in _DOMAINS and not invalid and not is_product:
            name = _one_line(name)
            own = Concept(_SYSTEMS.get(vocabulary, vocabulary), code, name)
            kept[concept_id] = domain, (own, Concept("OMOP", concept_id, name)) if standard == "S" else (own,)
            yield from _entries(name, *kept[concept_id], rank=0)
    if synonyms := files.get("concept_synonym.csv"):
        for concept_id, name, language in _table(synonyms, _SYNONYM_COLUMNS):
            if concept_id in kept and language in _ENGLISH:
                yield from _entries(name, *kept[concept_id], rank=_SYNONYM)


def _entries(name: str, domain: str, concepts: tuple[Concept, ...], rank: int) -> Iterator[Entry]:
    rank += _NOT_STANDARD * (len(concepts) == 1)
    return (Entry(name, kind, concepts, rank + _SECOND_CHOICE * late) for kind, late in _DOMAINS[domain].items())


def _table(path: Folder, columns: Sequence[str]) -> Iterator[list[str]]:
    """Yield the chosen columns of each row. The files run to gigabytes, so they are never held whole."""
    with text_lines(path.open("rb")) as lines:
        first = lines.readline()
        # Athena writes tabs and no quotes, and a database's export has commas and quotes.
        whole = chain([first], lines)
        rows = csv.reader(whole, delimiter="\t", quoting=csv.QUOTE_NONE) if "\t" in first else csv.reader(whole)
        try:
            header = [name.strip().lower() for name in next(rows)]
            if missing := [name for name in columns if name not in header]:
                raise ConfigError(f"{path} lacks the columns {', '.join(missing)}")
            places = [header.index(name) for name in columns]
            for row in filter(any, rows):
                if len(row) != len(header):
                    raise ConfigError(f"{path}:{rows.line_num}: {len(row)} cells, but the header has {len(header)}")
                yield [row[place].strip() for place in places]
        except csv.Error as error:
            raise ConfigError(f"{path}:{rows.line_num}: {error}") from None


def _has_concept_ids(path: Path) -> bool:
    with path.open("rb") as file:
        return b"concept_id" in file.read(200).lower().replace(b"\0", b"")


def _one_line(cell: str) -> str:
    return " ".join(cell.split())
