"""This is the one place where a reader's fields become a note."""

import hashlib
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import ValidationError

from notesieve.shared.events import MAX_NAME_CHARACTERS, Note
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Reason, Skipped, Unreadable

_REASONS: dict[str, Reason] = {"string_too_long": "too_large", "too_long": "too_large", "too_deep": "too_deep"}
_SOCIAL_SECURITY = re.compile(r"\b(ss[an]?|social.security|2\.16\.840\.1\.113883\.4\.1(?![.\d]))\b", re.IGNORECASE)
_MAX_LISTED = 10  # of identifiers in metadata

Metadata = Mapping[str, str | int | list[str]]


def make_note(fields: Mapping[str, object]) -> Note | Unreadable:
    try:
        return Note.model_validate(fields)
    except ValidationError as error:
        faults = error.errors(include_input=False, include_url=False)
        # Only a location's first step is ours: the rest would be keys of the sender's metadata.
        message = "; ".join(": ".join([*map(str, fault["loc"][:1]), fault["msg"]]) for fault in faults)
        reason = _REASONS.get(faults[0]["type"], "invalid_note")
        return FeedError(reason, message).outcome(fields.get("source"), fields.get("note_id"))


def stand_in_id(content: str) -> str:
    """Makes an id for a note that has none. It is the same when the note comes again, and never another note's."""
    return f"sha256-{hashlib.sha256(content.encode(errors='replace')).hexdigest()[:20]}"


def is_social_security(*labels: str) -> bool:
    """Return whether an id's type, system or authority marks a social security number, which makes a poor key."""
    return any(map(_SOCIAL_SECURITY.search, labels))


@dataclass(frozen=True, slots=True, kw_only=True)
class Draft:
    """This is what HL7, FHIR or CDA says about a note, apart from its text.

    An empty string stands for a missing value.
    """

    source: str
    note_id: str
    status: str
    patient_id: str = ""
    note_type: str = ""
    timestamp: datetime | None = None
    revision: int | None = None
    replaces: Sequence[tuple[str, str]] = ()  # each a source and an id
    appends: str = ""
    metadata: Metadata

    def outcomes(self, text: str, fault: FeedError | None = None) -> Iterator[Outcome]:
        """Yields the note, the retractions that it implies, and the fault that kept any of its text from us."""
        retracted = self.status == "retracted"
        has_text = bool(text.strip()) and not retracted
        parents = [parent for parent in self.replaces if parent[1] and parent != (self.source, self.note_id)]
        if has_text:
            # `replaces` names one note of the same source. Any other gets a retraction of its own.
            named = parents.pop(0)[1] if parents and parents[0][0] == self.source else ""
            yield self._note(self.note_id or stand_in_id(f"{self.patient_id}\0{self.timestamp}\0{text}"), text, named)
        elif retracted:
            yield self._note(self.note_id, "", "")
            return
        elif not fault and not parents:
            yield Skipped("no_text")
        if has_text or not fault:
            for source, note_id in parents:
                fields = {"source": source, "note_id": note_id, "patient_id": self.patient_id, "status": "retracted"}
                yield make_note(fields | {"metadata": {"replaced_by": _shortened(self.note_id)}})
        if fault:
            yield fault.outcome(self.source, self.note_id)

    def _note(self, note_id: str, text: str, replaces: str) -> Note | Unreadable:
        return make_note(
            {
                "source": self.source,
                "note_id": note_id,
                "text": text,
                "status": self.status,
                "patient_id": self.patient_id,
                "note_type": self.note_type[:MAX_NAME_CHARACTERS],
                "timestamp": self.timestamp,
                "revision": self.revision,
                "replaces": replaces,
                "appends": self.appends if self.appends != note_id else None,
                "metadata": {key: _shortened(value) for key, value in self.metadata.items() if value},
            }
        )


def _shortened(value: str | int | list[str]) -> object:
    if isinstance(value, list):
        return [_shortened(item) for item in value[:_MAX_LISTED]]
    return value[:MAX_NAME_CHARACTERS] if isinstance(value, str) else value
