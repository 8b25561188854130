"""Parses XML with no entities, DTDs, files or network."""

import re
from html import escape
from html.entities import html5

from lxml import etree

from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.limits import MAX_DEPTH, check_items, too_deep
from notesieve.shared.feeds.outcomes import FeedError
from notesieve.shared.text import decode

Element = etree._Element

_DECLARATION = re.compile(r"\A\s*<\?xml\s[^>]*>")
_CHARSET = re.compile(rb"""(?:encoding|charset)\s*=\s*["']?([\w.:-]+)""", re.IGNORECASE)
_SLIP = re.compile(r"&(?!#)(\w{1,32};)?|[\0-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*[bBcC]|0*1[12]);")


def decode_markup(data: bytes, charset: str | None = None) -> str:
    """Returns XML or HTML as text, by the charset that it names itself where nobody else does."""
    named = _CHARSET.search(data, 0, 2048)
    return decode(data, charset or (named[1].decode() if named else None))


def parse_xml(text: str) -> Element:
    if "<!ENTITY" in text:
        raise FeedError("invalid_xml", "the XML declares entities, which are never loaded")
    check_items("the XML", text.count("<"))
    text = _DECLARATION.sub("", text)
    try:
        root = _parse(text)
    except FeedError:
        root = _parse(_SLIP.sub(_mend, text))
    level = [root]
    for _ in range(MAX_DEPTH):
        if not (level := [child for element in level for child in element if len(child)]):
            return root
    raise too_deep("the XML")


def _parse(text: str) -> Element:
    parser = etree.XMLParser(
        resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True, remove_pis=True, huge_tree=True
    )
    try:
        return etree.fromstring(text.encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:  # its message quotes the document
        if "Excessive depth" in str(error):
            raise too_deep("the XML") from None
        raise FeedError("invalid_xml", f"the XML is not well-formed at line {error.lineno}") from None


def _mend(slip: re.Match[str]) -> str:
    """Senders that paste text into XML leave bare ampersands, HTML's entities and control characters in it."""
    if slip[1]:
        return escape(html5.get(slip[1], slip[0]))
    return "&amp;" if slip[0] == "&" else " "


def name_of(element: Element) -> str:
    """Returns the element's name with no namespace, or nothing for an entity that wasn't loaded."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def lay_out(element: Element, layout: Layout, as_html: dict[str, str]) -> None:
    """Send an element to `layout`, with `as_html` giving HTML's name for those that go by another."""
    if not (name := name_of(element)):
        layout.data(" ")
        return
    tag = "del" if element.get("revised") == "delete" else as_html.get(name, name)
    layout.start(tag, {key: element.get(key, "") for key in ("style", "colspan", "rowspan")})
    layout.data(element.text or "")
    for child in element:
        lay_out(child, layout, as_html)
        layout.data(child.tail or "")
    layout.end(tag)
