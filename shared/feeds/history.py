"""Follows the relations between notes that only a note's forerunners can settle.

A feed may name the note that it replaces by an identifier or a version set instead of its id. Readers see one message
at a time, so they leave such names in the note's metadata, and a `History` joins them up.
"""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

from notesieve.shared.events import Note
from notesieve.shared.feeds.outcomes import Outcome, Skipped
from notesieve.shared.keys import Identity, identity_of

REMEMBERED = 100_000
_MAX_VERSIONS = 100  # of one set

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(OrderedDict[Key, Value]):
    """This is a dictionary that forgets what was set longest ago, so that an endless feed takes bounded memory."""

    def __setitem__(self, key: Key, value: Value) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > REMEMBERED:
            self.popitem(last=False)


class _Seen(NamedTuple):
    patient_id: str | None
    revision: int | None


class History:
    """This is what one process remembers of the notes that it has read. It holds no text.

    Reading notes again, as a worker does after an aborted transaction, leaves the same notes standing.
    """

    def __init__(self) -> None:
        self._seen: Recent[Identity, _Seen] = Recent()
        self._successors: Recent[Identity, str] = Recent()  # the id of the note that replaced it
        self._bearers: Recent[Identity, str] = Recent()  # by source and identifier, the id of the note that has it
        self._awaited: Recent[Identity, str] = Recent()  # by source and identifier, the id of an early replacement
        self._versions: Recent[tuple[str, str | None], dict[Identity, int]] = Recent()  # by set and patient
        self._supplements: Recent[Identity, set[str]] = Recent()

    def follow(self, outcomes: Iterable[Outcome]) -> Iterator[Outcome]:
        """Yield the outcomes, with the replacements and retractions that earlier notes imply."""
        for outcome in outcomes:
            if not isinstance(outcome, Note):
                yield outcome
            elif outcome.status == "retracted":
                yield from self._follow_retraction(outcome)
            elif outcome.metadata.get("format") in ("fhir", "cda"):
                yield from self._follow_document(outcome)
            else:
                if outcome.appends and outcome.metadata.get("supplement"):
                    parent = (outcome.source, outcome.appends)
                    self._supplements[parent] = self._supplements.get(parent, set()) | {outcome.note_id}
                yield outcome

    def _follow_retraction(self, note: Note) -> Iterator[Note]:
        identity = identity_of(note)
        if isinstance(successor := note.metadata.get("replaced_by"), str):
            self._successors[identity] = successor
        else:
            self._seen.pop(identity, None)
        yield note
        for supplement in sorted(self._supplements.get(identity, ())):
            yield note.model_copy(update={"note_id": supplement})

    def _follow_document(self, note: Note) -> Iterator[Outcome]:
        identity = identity_of(note)
        versions = self._version_set(note)
        newer = [other for other, version in versions.items() if version > note.metadata["version"]]
        if identity in newer:
            yield Skipped("outdated")
            return
        note = self._with_ids(note)
        older = [other for other, version in versions.items() if version < note.metadata["version"]]
        replaced = [(note.source, note.replaces)] if note.replaces else []
        replaced += self._named_by(note, "replaces_identifiers")
        replaced += [other for other in older if self._successors.get(other, note.note_id) == note.note_id]
        replaced = [other for other in dict.fromkeys(replaced) if other != identity]
        successor = newer[-1][1] if newer else self._known_successor(note)
        self._remember_relations(note, replaced)
        if successor:
            yield retraction(identity, note.patient_id, successor)
        else:
            if note.metadata.get("superseded") and identity in self._seen:
                # Its reader ranked it last, but nothing replaced it, so it may stand in for its earlier text.
                note = note.model_copy(update={"revision": self._seen[identity].revision})
            self._seen[identity] = _Seen(note.patient_id, note.revision)
            if replaced and replaced[0][0] == note.source:
                note = note.model_copy(update={"replaces": replaced.pop(0)[1]})
            yield note
        for other in replaced:
            yield retraction(other, note.patient_id, note.note_id)

    def _version_set(self, note: Note) -> dict[Identity, int]:
        """Enter the note in its set, and return the set. Some vendors give every patient the same set id."""
        set_id, version = note.metadata.get("set_id"), note.metadata.get("version")
        if not isinstance(set_id, str) or not isinstance(version, int):
            return {}
        identity = identity_of(note)
        versions = self._versions[set_id, note.patient_id] = self._versions.get((set_id, note.patient_id), {})
        versions[identity] = max(version, versions.get(identity, version))
        if len(versions) > _MAX_VERSIONS:
            del versions[next(iter(versions))]
        return versions

    def _with_ids(self, note: Note) -> Note:
        """Where the reader could only guess that an identifier is an id, prefer the note known to have it."""
        if appended := self._named_by(note, "appends_identifiers"):
            note = note.model_copy(update={"appends": appended[0][1]})
        known = [name for name in _names(note, "replaces_identifiers") if name in self._bearers]
        if any(name.partition("|")[2] == note.replaces for _, name in known):
            note = note.model_copy(update={"replaces": None})
        return note

    def _named_by(self, note: Note, key: str) -> list[Identity]:
        bearers = [(note.source, self._bearers[name]) for name in _names(note, key) if name in self._bearers]
        return [bearer for bearer in bearers if self._may_share_patient(note, bearer)]

    def _may_share_patient(self, note: Note, other: Identity) -> bool:
        patient_id = self._seen[other].patient_id if other in self._seen else None
        return not (patient_id and note.patient_id) or patient_id == note.patient_id

    def _known_successor(self, note: Note) -> str | None:
        """Return what replaced a superseded note, or one that came after its replacement. Any other is an edit."""
        identity = identity_of(note)
        if identity in self._seen and not note.metadata.get("superseded"):
            self._successors.pop(identity, None)
            return None
        awaited = (self._awaited[name] for name in _own_names(note) if name in self._awaited)
        early = next((other for other in awaited if self._may_share_patient(note, (note.source, other))), None)
        return self._successors.get(identity) or early

    def _remember_relations(self, note: Note, replaced: list[Identity]) -> None:
        for other in replaced:
            self._successors[other] = note.note_id
        own_names = _own_names(note)
        targets = _names(note, "replaces_identifiers")
        for name in targets:
            if name not in self._bearers and name not in own_names:
                self._awaited[name] = note.note_id
        for name in own_names:
            self._bearers[name] = note.note_id


def retraction(identity: Identity, patient_id: str | None, successor: str) -> Note:
    source, note_id = identity
    metadata = {"replaced_by": successor}
    return Note(source=source, note_id=note_id, patient_id=patient_id, status="retracted", metadata=metadata)


def _names(note: Note, key: str) -> list[Identity]:
    """Return the identifiers in the metadata, each as `system|value`. On the topic, anyone may have written them."""
    names = note.metadata.get(key)
    return [(note.source, name) for name in names if isinstance(name, str)] if isinstance(names, list) else []


def _own_names(note: Note) -> list[Identity]:
    """A reference may leave out the identifier's system."""
    names = _names(note, "identifiers")
    return names + [(source, f"|{name.partition('|')[2]}") for source, name in names]
