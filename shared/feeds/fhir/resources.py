"""Reads a resource's notes: their identity, status and relations."""

from collections.abc import Iterator

from notesieve.shared.feeds.dates import feed_time
from notesieve.shared.feeds.fhir.nodes import Node, nodes, string
from notesieve.shared.feeds.fhir.references import References, relative
from notesieve.shared.feeds.fhir.relations import identifiers, targets
from notesieve.shared.feeds.fhir.summaries import RETRACTED
from notesieve.shared.feeds.fhir.text import resource_text
from notesieve.shared.feeds.limits import MAX_DEPTH, too_deep
from notesieve.shared.feeds.notes import Draft
from notesieve.shared.feeds.outcomes import Outcome, Skipped, Unreadable

_NOTE_TYPES = {"DocumentReference", "DiagnosticReport", "Composition"}
_PRELIMINARY = {"preliminary", "partial", "registered"}
_TIMES = (("date",), ("effectiveDateTime",), ("effectivePeriod", "start"), ("issued",), ("context", "period", "start"))


def read_resource(resource: Node, feed: str | None) -> Iterator[Outcome]:
    return _read(resource, "", References({}), feed or "fhir", 0)


def _read(resource: Node, url: str, references: References, feed: str, depth: int) -> Iterator[Outcome]:
    kind = string(resource, "resourceType")
    if depth > MAX_DEPTH:
        yield too_deep("the Bundle").outcome()
    elif kind == "Bundle":
        yield from _read_bundle(resource, references, feed, depth)
    elif kind in _NOTE_TYPES:
        references = references.with_contained(resource)
        draft = _draft(resource, url, references, f"{feed}/{kind}")
        text, fault = ("", None) if draft.status == "retracted" else resource_text(resource, references)
        yield from draft.outcomes(text, fault)
    else:
        yield Skipped("other_type") if kind else Unreadable("invalid_fhir", "the resource has no resourceType")


def _read_bundle(bundle: Node, references: References, feed: str, depth: int) -> Iterator[Outcome]:
    entries = nodes(bundle, "entry")
    if string(bundle, "type") == "history":  # which lists the newest version first
        entries.reverse()
    if string(bundle, "type") == "document" and entries:  # other documents name this one by its Bundle's identifier
        entries[0] = _with_identifiers(entries[0], nodes(bundle, "identifier"))
    references = references.with_entries(entries)
    only_others = True
    for entry in entries:
        for outcome in _read_entry(entry, references, feed, depth):
            if outcome != Skipped("other_type"):  # a note's Patient and Binary are not messages passed over
                only_others = False
                yield outcome
    if only_others:
        yield Skipped("other_type")


def _with_identifiers(entry: Node, more: list[Node]) -> Node:
    resources = [{**found, "identifier": nodes(found, "identifier") + more} for found in nodes(entry, "resource")]
    return {**entry, "resource": resources}


def _read_entry(entry: Node, references: References, feed: str, depth: int) -> Iterator[Outcome]:
    if string(entry, "request", "method").upper() == "DELETE":
        yield from _read_deletion(string(entry, "request", "url"), feed)
        return
    for resource in nodes(entry, "resource"):
        yield from _read(resource, string(entry, "fullUrl"), references, feed, depth + 1)


def _read_deletion(url: str, feed: str) -> Iterator[Outcome]:
    path = relative(url.partition("?")[0])
    kind, _, note_id = path.partition("/")
    if path.rpartition("/")[2] in _NOTE_TYPES:  # only the sender's server knows which notes a search finds
        yield Unreadable("invalid_fhir", "a DELETE by search names no note; send the id of each note to retract")
    elif kind in _NOTE_TYPES:
        draft = Draft(source=f"{feed}/{kind}", note_id=note_id, status="retracted", metadata={"format": "fhir"})
        yield from draft.outcomes("")


def _draft(resource: Node, url: str, references: References, source: str) -> Draft:
    statuses = {string(resource, name).lower() for name in ("status", "docStatus")}
    concept = next(iter(nodes(resource, "type") + nodes(resource, "code")), None)
    note_id = (
        string(resource, "id")
        or (url if url.startswith("urn:") else relative(url).rpartition("/")[2])
        or string(resource, "masterIdentifier", "value")
        or string(resource, "identifier", "value")
    )
    replaced, appended = (targets(resource, code, note_id, references) for code in ("replaces", "appends"))
    is_superseded = "superseded" in statuses and not statuses & RETRACTED
    return Draft(
        source=source,
        note_id=note_id,
        status="retracted" if statuses & RETRACTED else "preliminary" if statuses & _PRELIMINARY else "final",
        patient_id=references.id_of(nodes(resource, "subject")).removeprefix("urn:uuid:"),
        note_type=string(concept, "text") or string(concept, "coding", "display") or string(concept, "coding", "code"),
        timestamp=next(filter(None, (feed_time(string(resource, *path)) for path in _TIMES)), None),
        # A superseded note is read, as some senders mark all but a patient's latest so, but it outranks nothing.
        revision=0 if is_superseded else _revision(resource),
        replaces=[(source, parent) for parent in replaced.ids],
        appends=next(iter(appended.ids), ""),
        metadata={
            "format": "fhir",
            "version_id": string(resource, "meta", "versionId"),
            "patient_id_authority": string(resource, "subject", "identifier", "system"),
            "superseded": is_superseded,
            "identifiers": identifiers(resource),
            "replaces_identifiers": replaced.identifiers,
            "appends_identifiers": appended.identifiers,
        },
    )


def _revision(resource: Node) -> int | None:
    """Return `lastUpdated` on the scale of a Kafka timestamp, so that an old export can't undo a newer edit."""
    updated = feed_time(string(resource, "meta", "lastUpdated"))
    return max(int(updated.timestamp() * 1000), 0) if updated and updated.tzinfo else None
