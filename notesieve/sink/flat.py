"""Writes one CSV or Parquet file, with a row for each entity of the results that stand."""

import csv
import re
import tempfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import IO

from notesieve.folders import make_folder
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import EntityEvent, ResultEvent, Verdict
from notesieve.shared.subscription import supersedes
from notesieve.sink.rows import Row, clock_time, entity_rows, note_key, summary_cells

_ATTRIBUTES = (
    *("result", "value", "variant", "dose", "route", "frequency", "status", "laterality", "site"),
    *("t", "n", "m", "group", "basis", "grade", "gleason"),
)
_SUMMARY = ("site", "laterality", "morphology", "grade", "t", "n", "m", "stage_group", "er", "pr", "her2")
COLUMNS: dict[str, type] = {
    **dict.fromkeys(("entity_id", "source", "note_id", "patient_id", "note_type"), str),
    "timestamp": datetime,
    **dict.fromkeys(("label", "text", "verdict", "assertion", "section"), str),
    "start": int,
    "end": int,
    "probability": float,
    **dict.fromkeys(_ATTRIBUTES, str),
    "number": float,
    **dict.fromkeys(("unit", "concept_codes", "concept_names", "origin", "reasons", "note_status", "bundle"), str),
    **dict.fromkeys((f"summary_{name}" for name in _SUMMARY), str),
}

# Where a spreadsheet's list separator is a semicolon or a tab, it starts a new cell after each of those as well.
_BEFORE_A_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[ "]*[=+\-@＝＋－＠])|^(?=[\t\r\n])')
_ROW_GROUP = 20_000


def write_flat(events: Iterable[ResultEvent], path: Path) -> int:
    """Returns the number of rows. A file that is there stays as it is until the new one is whole."""
    write = _write_parquet if path.suffix.lower() == ".parquet" else _write_csv
    make_folder(path.parent)
    if path.is_dir():
        raise ConfigError(f"can't write {path}: it is a folder")
    try:
        # Patient data waits beside its destination, not in the system's folder for temporary files.
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".notesieve-") as folder:
            draft = Path(folder, path.name)
            with tempfile.TemporaryFile(dir=folder) as spool:
                count = write(_rows(_standing(events, spool)), draft)
            draft.replace(path)
    except OSError as error:
        raise ConfigError(f"can't write {path}: {error.strerror}") from None
    return count


def _standing(events: Iterable[ResultEvent], spool: IO[bytes]) -> Iterator[dict[Verdict, ResultEvent]]:
    """Yields each note's events. The last note may retract the first, so all wait on disk until the input ends."""
    revisions: dict[str, int] = {}
    places: dict[str, dict[Verdict, int]] = {}
    for event in events:
        key = note_key(event)
        if supersedes(event.revision, revisions.get(key)):
            revisions[key] = event.revision
            places.setdefault(key, {})[event.verdict] = spool.tell()
            spool.write(event.model_dump_json(exclude={"text"}).encode() + b"\n")

    def read(place: int) -> ResultEvent:
        spool.seek(place)
        return ResultEvent.model_validate_json(spool.readline())

    for pair in places.values():
        yield {verdict: read(place) for verdict, place in pair.items()}


def _rows(notes: Iterable[dict[Verdict, ResultEvent]]) -> Iterator[Row]:
    for pair in notes:
        strong = pair["strong"]
        of_note = {
            "note_type": strong.note_type,
            "timestamp": clock_time(strong),
            "note_status": strong.status,
            "bundle": strong.bundle,
            **{f"summary_{name}": cell for name, cell in summary_cells(strong).items()},
        }
        found = [
            of_note | row | _facts(entity)
            for event in pair.values()
            for entity, row in zip(event.entities, entity_rows(event, note_key(event)), strict=True)
        ]
        for row in sorted(found, key=lambda row: row["start"]):
            yield {name: row[name] for name in COLUMNS}


def _facts(entity: EntityEvent) -> Row:
    quantities = [each for each in entity.attributes if each.number is not None]
    return {
        **{name: _listed(each.value for each in entity.attributes if each.name == name) for name in _ATTRIBUTES},
        "number": quantities[0].number if len(quantities) == 1 else None,
        "unit": quantities[0].unit if len(quantities) == 1 else None,
        "concept_codes": _listed(f"{each.system} {each.code}" for each in entity.concepts),
        "concept_names": _listed(each.name for each in entity.concepts if each.name),
    }


def _listed(values: Iterable[str]) -> str | None:
    return " | ".join(dict.fromkeys(values)) or None


def _write_csv(rows: Iterable[Row], path: Path) -> int:
    count = 0
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel reads UTF-8 only after this mark
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for row in rows:
            writer.writerow(map(_never_a_formula, row.values()))
            count += 1
    return count


def _never_a_formula(cell: object) -> object:
    return _BEFORE_A_FORMULA.sub("'", cell) if isinstance(cell, str) else cell


def _write_parquet(rows: Iterator[Row], path: Path) -> int:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    types = {str: pa.string(), int: pa.int64(), float: pa.float64(), datetime: pa.timestamp("us")}
    schema = pa.schema({name: types[kind] for name, kind in COLUMNS.items()})
    count = 0
    with ParquetWriter(path, schema) as writer:
        while group := list(islice(rows, _ROW_GROUP)):
            writer.write_table(pa.Table.from_pylist(group, schema))
            count += len(group)
    return count
