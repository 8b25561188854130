"""Reads the text of an attachment. Content types are often wrong, so the bytes decide."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from notesieve.shared.feeds.charsets import evident_codec, head_of
from notesieve.shared.feeds.documents.encodings import from_base64, inflate
from notesieve.shared.feeds.documents.html import html_text
from notesieve.shared.feeds.documents.narrative import narrative_text
from notesieve.shared.feeds.documents.office import ZIP_MARK, office_kind
from notesieve.shared.feeds.documents.rtf import rtf_text
from notesieve.shared.feeds.documents.xml import Element, decode_markup, parse_xml
from notesieve.shared.feeds.limits import check_length, too_deep
from notesieve.shared.feeds.outcomes import FeedError, Reason
from notesieve.shared.text import decode

Kind = Literal["plain", "html", "rtf", "cda", "docx", "xlsx", "pdf"]
KINDS: tuple[Kind, ...] = ("plain", "html", "rtf", "cda", "docx", "xlsx", "pdf")  # the most faithful first

GZIP_MARK = b"\x1f\x8b"
_MAX_WRAPPINGS = 3
_NOT_TEXT: tuple[tuple[bytes, Reason, str], ...] = (
    (rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|II\*\0|MM\0\*|.{128}DICM\x02", "no_text_layer", "an image, which needs OCR"),
    (rb"\xd0\xcf\x11\xe0", "unsupported_format", "an old or locked Office file; save it as plain .docx or .xlsx"),
    (rb"PAR1\x15|Obj\x01", "unsupported_format", "Parquet or Avro; save it as JSON Lines or CSV"),
)
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\ue000-\uefff\ufffd]")  # and what binary gives when it is taken for UTF-16
_TAGS = r"!doctype html|html|head|body|meta|style|div|p|span|table|h[1-6]|ul|ol|pre|font|b|strong|br|section"
_OPENS_HTML = re.compile(rf"\s*+(?:<\?[^>]*+>\s*+|<!--.*?-->\s*+)*+<(?:{_TAGS})[\s/>]", re.IGNORECASE | re.DOTALL)
_ANY_MARKUP = re.compile(r"</\w+>|<(?:br|p)\b|&#?\w+;", re.IGNORECASE)
_OPENS_CDA = re.compile(r"\s*<.*<?ClinicalDocument[\s>]", re.DOTALL)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Rendition:
    kind: Kind
    text: str
    fault: FeedError | None = None  # what kept a part of the text from us


def read_document(data: bytes, content_type: str = "", wrappings: int = 0) -> Rendition:
    if wrappings > _MAX_WRAPPINGS:
        raise too_deep("the attachment", _MAX_WRAPPINGS)
    if data.startswith(GZIP_MARK):
        return read_document(inflate(data), content_type, wrappings + 1)
    charset = named[1] if (named := _CHARSET.search(content_type)) else None
    match kind_of(data, content_type):  # the first three's libraries are slow to import, and most feeds need none
        case "pdf":
            from notesieve.shared.feeds.documents.pdf import pdf_text

            return Rendition("pdf", *pdf_text(data))
        case "docx":
            from notesieve.shared.feeds.documents.word import word_text

            return Rendition("docx", word_text(data, lambda part: read_document(part, "", wrappings + 2).text))
        case "xlsx":
            from notesieve.shared.feeds.documents.excel import excel_text

            return Rendition("xlsx", excel_text(data))
        case "rtf":
            data = decode(data).encode() if evident_codec(data) else data
            return Rendition("rtf", rtf_text(data))
        case "html":
            return Rendition("html", html_text(decode_markup(data, charset)))
        case "cda":
            return replace(cda_body(parse_xml(decode_markup(data, charset)), wrappings), kind="cda")
        case "plain":
            return Rendition("plain", _plain_text(data, charset, content_type))


def kind_of(data: bytes, content_type: str = "") -> Kind:
    if data.startswith(ZIP_MARK):
        return office_kind(data)
    for mark, reason, what in _NOT_TEXT:
        if re.match(mark, data, re.DOTALL):
            raise FeedError(reason, f"the document is {what}")
    head = head_of(data)
    if head.lstrip().startswith("{\\rtf"):
        return "rtf"
    if re.search(r"%PDF-\d", head[:1024]):
        return "pdf"
    if _OPENS_HTML.match(head):
        return "html"
    if _OPENS_CDA.match(head):
        return "cda"
    is_markup = head.lstrip().startswith("<?xml") or ("htm" in content_type.lower() and _ANY_MARKUP.search(head))
    return "html" if is_markup else "plain"


def _plain_text(data: bytes, charset: str | None, content_type: str) -> str:
    check_length(len(data) // 4)
    text = decode(data, charset)
    if "pdf" in content_type.lower() and len(text.split(maxsplit=3)) < 3:
        raise FeedError("bad_attachment", "the attachment is said to be a PDF, and is neither that nor text")
    if len(_CONTROL.findall(text.rstrip("\0"), 0, 4096)) > 1 + min(len(text), 4096) // 50:
        raise FeedError("unsupported_format", "the document is binary: not text, HTML, RTF, PDF, Word, Excel or C-CDA")
    return text


def cda_body(document: Element, wrappings: int = 0) -> Rendition:
    body = document.find(".//{*}nonXMLBody/{*}text")
    if body is None:
        return Rendition("cda", narrative_text(document))
    content = "".join([body.text or "", *(child.tail or "" for child in body)])
    if not content.strip():
        if body.find("{*}reference") is None:
            return Rendition("cda", "")
        raise FeedError("unresolved_attachment", "the document's body only names a file or URL, which is never opened")
    if body.get("representation", "").upper() != "B64":
        return read_document(content.encode(), body.get("mediaType", ""), wrappings + 1)
    data = inflate(from_base64(content)) if body.get("compression") else from_base64(content)
    return read_document(data, f"{body.get('mediaType', '')}; charset={body.get('charset', '')}", wrappings + 1)


def merge_renditions(documents: Sequence[Rendition]) -> str:
    """Returns one text from several documents: parts are joined, and the same note in another format is left out."""
    documents = [document for document in dict.fromkeys(documents) if document.text.strip()]
    if len(documents) == 1:
        return documents[0].text
    kept: list[Rendition] = []
    words: set[str] = set()
    for document in documents:
        own = set(_WORD.findall(document.text.casefold()))
        shared = len(own & words)
        # A rendition may add a letterhead. One that more than doubles the words has more to say.
        repeats = shared >= 0.8 * len(own) or (shared >= 0.9 * len(words) and shared >= 0.5 * len(own))
        if not (repeats and kept and all(document.kind != other.kind for other in kept)):
            kept.append(document)
            words |= own
            check_length(sum(len(other.text) for other in kept))
    return "\n\n".join(document.text for document in kept)
