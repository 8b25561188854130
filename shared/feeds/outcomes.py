"""Names what reading gives: a note, a message that rightly has none, or a fault."""

from dataclasses import dataclass, field, replace
from typing import Literal

from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import MAX_NAME_CHARACTERS, Note, encodable

SkipReason = Literal["tombstone", "empty", "no_text", "other_type", "outdated"]
Reason = Literal[
    "unknown_format",
    "unsupported_format",
    "bad_encoding",
    "invalid_json",
    "invalid_note",
    "invalid_table",
    "invalid_hl7",
    "invalid_fhir",
    "invalid_xml",
    "invalid_avro",
    "unknown_schema",
    "bad_attachment",
    "unresolved_attachment",
    "no_text_layer",
    "too_large",
    "too_deep",
    "unreadable_file",
]


@dataclass(frozen=True, slots=True)
class Skipped:
    """The message rightly has no note, as with a numeric lab, an admission or a Patient resource."""

    reason: SkipReason


@dataclass(frozen=True, slots=True)
class Unreadable:
    """This is a note that can't be read. `message` holds none of the input, so it is safe to log."""

    reason: Reason
    message: str
    source: str | None = None
    note_id: str | None = field(default=None, repr=False)
    line: int | None = None


Outcome = Note | Skipped | Unreadable


class FeedError(NotesieveError):
    """A reader raises this, and it becomes an `Unreadable` where it is known which note it costs."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason: Reason = reason

    def outcome(self, source: object = None, note_id: object = None) -> Unreadable:
        return Unreadable(self.reason, str(self), _name(source), _name(note_id))


def at_line(outcome: Outcome, line: int) -> Outcome:
    """Return the outcome, with the line on which it starts if it is a fault."""
    return replace(outcome, line=line) if isinstance(outcome, Unreadable) else outcome


def _name(value: object) -> str | None:
    """Returns an id from bad input, made fit for a dead letter."""
    return (encodable(str(value)[:MAX_NAME_CHARACTERS]) or None) if isinstance(value, str | int) else None
