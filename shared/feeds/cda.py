"""Notes from C-CDA documents."""

from collections.abc import Iterator

from notesieve.shared.feeds.dates import compact_time
from notesieve.shared.feeds.documents.attachments import cda_text
from notesieve.shared.feeds.documents.xml import Element
from notesieve.shared.feeds.notes import Draft
from notesieve.shared.feeds.outcomes import FeedError, Outcome

_STATUSES = {"nullified": "retracted", "cancelled": "retracted", "active": "preliminary"}


def read_cda(document: Element, feed: str | None) -> Iterator[Outcome]:
    source, note_id = _identity(document.find("{*}id"), feed)
    patients = document.findall("{*}recordTarget/{*}patientRole/{*}id")
    patient = next((identity for element in patients if (identity := _identity(element, None))[1]), ("", ""))
    draft = Draft(
        source=source,
        note_id=note_id,
        patient_id=patient[1],
        note_type=_attribute(document, "code", "displayName") or document.findtext("{*}title", "").strip(),
        timestamp=compact_time(_attribute(document, "effectiveTime", "value")),
        status=_STATUSES.get(_attribute(document, "statusCode", "code"), "final"),
        replaces=_parents(document, "RPLC", feed),
        appends=next((parent for _, parent in _parents(document, "APND", feed)), ""),
        metadata={"format": "cda", "patient_id_authority": patient[0]},
    )
    try:
        yield from draft.outcomes("" if draft.status == "retracted" else cda_text(document))
    except FeedError as error:
        yield from draft.outcomes("", error)


def _identity(element: Element | None, feed: str | None) -> tuple[str, str]:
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
