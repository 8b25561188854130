"""Knows where each kind of resource keeps its text."""

from collections.abc import Iterator
from urllib.parse import unquote_to_bytes

from notesieve.shared.feeds.documents.attachments import KINDS, Rendition, merge_renditions, read_document
from notesieve.shared.feeds.documents.encodings import from_base64
from notesieve.shared.feeds.documents.narrative import join_sections
from notesieve.shared.feeds.documents.section_titles import section_title
from notesieve.shared.feeds.fhir.nodes import Node, nodes, string
from notesieve.shared.feeds.fhir.references import References
from notesieve.shared.feeds.fhir.summaries import coded_answers, concept_name, narrative, own_narrative
from notesieve.shared.feeds.limits import MAX_DEPTH, check_attachments, too_deep
from notesieve.shared.feeds.outcomes import FeedError


def resource_text(resource: Node, references: References) -> tuple[str, FeedError | None]:
    """Returns the text that could be read, and what kept any more from us."""
    attachments = nodes(resource, "content", "attachment") + nodes(resource, "presentedForm")
    try:
        text, fault = _attachments_text(attachments, references)
        text = text or join_sections(list(_sections(resource, 0))) or own_narrative(resource)
        conclusion = string(resource, "conclusion")
        if not (text or conclusion):
            text = coded_answers(resource, references)
    except FeedError as error:
        return "", error
    if conclusion and " ".join(conclusion.split()) not in " ".join(text.split()):
        text = f"{text}\n\n{conclusion}" if text else conclusion
    return text, fault


def _attachments_text(attachments: list[Node], references: References) -> tuple[str, FeedError | None]:
    check_attachments(len(attachments))
    documents = []
    types_read = set()
    faults: dict[str, FeedError] = {}
    for attachment in attachments:
        content_type = string(attachment, "contentType")
        try:
            documents.append(_read_attachment(attachment, content_type, references))
        except FeedError as error:
            faults.setdefault(content_type, error)
        else:
            types_read.add(content_type)
    text = merge_renditions(sorted(documents, key=lambda document: KINDS.index(document.kind)))
    # In another format it is a rendition, which we can spare. In the same format it is a missing part.
    missing = [fault for kind, fault in faults.items() if not text or kind in types_read]
    missing += [document.fault for document in documents if document.fault]
    return text, next(iter(missing), None)


def _read_attachment(attachment: Node, content_type: str, references: References) -> Rendition:
    data, url = string(attachment, "data"), string(attachment, "url")
    if data or not url:
        return read_document(from_base64(data), content_type) if data else Rendition("plain", "")
    if url.startswith("data:"):
        header, _, data = url.partition(",")
        payload = from_base64(data) if header.endswith(";base64") else unquote_to_bytes(data.encode(errors="replace"))
        return read_document(payload, header)
    binary = references.find(url)
    if data := string(binary, "data") or string(binary, "content"):  # `content` before R4
        references.count_resolved(len(data))
        return read_document(from_base64(data), f"{content_type}; {string(binary, 'contentType')}")
    raise FeedError("unresolved_attachment", "the attachment is only a URL, which is never fetched; send its data")


def _sections(parent: Node, depth: int) -> Iterator[tuple[str, str]]:
    if depth > MAX_DEPTH:
        raise too_deep("the Composition")
    for section in nodes(parent, "section"):
        code = string(section, "code", "coding", "code")
        yield section_title(string(section, "title"), code, concept_name(section, "code")), narrative(section)
        yield from _sections(section, depth + 1)
