"""Reads notes from C-CDA documents."""

from collections.abc import Iterator

from notesieve.shared.feeds.dates import compact_time
from notesieve.shared.feeds.documents.attachments import Rendition, cda_body
from notesieve.shared.feeds.documents.xml import Element
from notesieve.shared.feeds.notes import Draft, Metadata, is_social_security
from notesieve.shared.feeds.outcomes import FeedError, Outcome

_STATUSES = {"nullified": "retracted", "cancelled": "retracted", "active": "preliminary"}
_VERSION_DIGITS = 18  # as many as a 64-bit number holds


def read_cda(document: Element, feed: str | None) -> Iterator[Outcome]:
    source, note_id = _identity(document.find("{*}id"), feed)
    authority, patient_id = _patient(document)
    draft = Draft(
        source=source,
        note_id=note_id,
        patient_id=patient_id,
        note_type=_attribute(document, "code", "displayName") or document.findtext("{*}title", "").strip(),
        timestamp=compact_time(_attribute(document, "effectiveTime", "value")),
        status=_STATUSES.get(_attribute(document, "statusCode", "code"), "final"),
        replaces=_parents(document, "RPLC", feed),
        appends=next((parent for _, parent in _parents(document, "APND", feed)), ""),
        metadata={"format": "cda", "patient_id_authority": authority, **_version(document)},
    )
    try:
        body = Rendition("cda", "") if draft.status == "retracted" else cda_body(document)
        yield from draft.outcomes(body.text, body.fault)
    except FeedError as error:
        yield from draft.outcomes("", error)


def _patient(document: Element) -> tuple[str, str]:
    """Return the first patient id's root and extension, and a social security number only as a last resort."""
    ids = [element for element in document.iterfind("{*}recordTarget/{*}patientRole/{*}id") if _identity(element)[1]]
    ids.sort(key=lambda element: is_social_security(element.get("root", ""), element.get("assigningAuthorityName", "")))
    return _identity(ids[0]) if ids else ("", "")


def _version(document: Element) -> Metadata:
    """Return the document's place in its set. An addendum or a transformation replaces nothing, whatever its set."""
    relations = {related.get("typeCode") for related in document.iterfind("{*}relatedDocument")}
    root, extension = _identity(document.find("{*}setId"))
    number = _attribute(document, "versionNumber", "value").strip()
    is_number = number.isdecimal() and len(number) <= _VERSION_DIGITS
    if not extension or not is_number or (relations and "RPLC" not in relations):
        return {}
    return {"set_id": f"{root}|{extension}", "version": int(number)}


def _identity(element: Element | None, feed: str | None = None) -> tuple[str, str]:
    """An id is an extension within a root, or a root alone."""
    root, extension = ("", "") if element is None else (element.get("root", ""), element.get("extension", ""))
    if extension.strip():
        return root.strip() or feed or "cda", extension.strip()
    return feed or "cda", "" if element is None or element.get("nullFlavor") else root.strip()


def _parents(document: Element, relation: str, feed: str | None) -> list[tuple[str, str]]:
    parents = document.findall(f"{{*}}relatedDocument[@typeCode='{relation}']/{{*}}parentDocument/{{*}}id")
    return [_identity(parent, feed) for parent in parents]


def _attribute(document: Element, child: str, name: str) -> str:
    element = document.find(f"{{*}}{child}")
    return "" if element is None else element.get(name, "")
