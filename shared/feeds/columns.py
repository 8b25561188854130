"""Reads notes from rows and JSON objects whose fields are named and spelt as their authors pleased."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from notesieve.shared.csv_rows import is_rounded
from notesieve.shared.events import Note
from notesieve.shared.feeds.dates import DateOrder, parse_time
from notesieve.shared.feeds.notes import make_note
from notesieve.shared.feeds.outcomes import FeedError, Unreadable

# Other names for a field, best first. They count only where its own name is missing.
_ALIASES = {
    "note_id": ("document_id", "doc_id", "report_id", "id", "row_id"),
    "text": ("note_text", "report_text", "document_text", "note", "report", "content", "body"),
    "patient_id": ("mrn", "subject_id", "person_id", "pat_id"),
    "timestamp": ("note_datetime", "charttime", "note_date", "chartdate", "datetime", "date"),
}
_MISSING = {"null", "\\n", "na", "n/a", "#n/a", "nan", "nat"}
# A column of ids that went through floating point. In `2,000` the zeros are thousands, and belong to the id.
_WHOLE = re.compile(r"(?![1-9]\d{0,2}[.,]000$)(\d{1,15})[.,]0+")


@dataclass(frozen=True, slots=True)
class ReadOptions:
    """This is what the user may tell us about their files."""

    id_column: str | None = None
    text_column: str | None = None
    source: str | None = None
    encoding: str | None = None
    date_order: DateOrder | None = None


def fold(name: str) -> str:
    """`Note ID`, `noteId` and `note_id` are one name."""
    return "".join(filter(str.isalnum, name[:200].casefold()))


_SPELLINGS = {field: [fold(name) for name in (field, *_ALIASES.get(field, ()))] for field in Note.model_fields}


def find_columns(names: Iterable[str], options: ReadOptions) -> dict[str, str]:
    """Returns, for each of a note's fields that is among `names`, the name that it goes by."""
    folded: dict[str, str] = {}
    for name in names:
        if fold(name) not in folded or name in _SPELLINGS:
            folded[fold(name)] = name
    chosen = {"note_id": options.id_column, "text": options.text_column}
    columns = {}
    for field, spellings in _SPELLINGS.items():
        wanted = [fold(choice)] if (choice := chosen.get(field)) else spellings
        if found := next((folded[name] for name in wanted if name in folded), None):
            columns[field] = found
    return columns


def note_from_row(row: Mapping[str, object], columns: Mapping[str, str], options: ReadOptions) -> Note | Unreadable:
    fields = {field: row.get(name) for field, name in columns.items()}
    try:
        return make_note({field: _read_cell(field, value, options) for field, value in fields.items()})
    except FeedError as error:
        return error.outcome(fields.get("source"), fields.get("note_id"))


def _read_cell(field: str, value: object, options: ReadOptions) -> object:
    if field != "text" and isinstance(value, float) and math.isnan(value):  # how pandas writes a missing value
        return None
    if field == "timestamp" and isinstance(value, int | float):
        value = str(value)
    if field == "text" or not isinstance(value, str):
        return value
    value = value.strip()
    if not value or (field != "note_id" and value.lower() in _MISSING):
        return None
    if field == "timestamp":
        return parse_time(value, options.date_order)
    if field == "status":
        return value.lower()
    if field == "metadata":
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            raise FeedError("invalid_note", "metadata: should be a JSON object") from None
    if is_rounded(value):
        raise FeedError(
            "invalid_note", f"{field}: a spreadsheet has rounded it, as in 1.2E+15; save the column as text"
        )
    return whole[1] if (whole := _WHOLE.fullmatch(value)) else value
