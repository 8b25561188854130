"""Reads the visible text of a Word document.

python-docx opens the file, but its own `text` leaves out tracked insertions, content controls and text boxes, and keeps
hidden text. So the elements are laid out here, under HTML's names.
"""

from collections.abc import Callable

import docx
from docx.document import Document
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from notesieve.shared.feeds.documents.glyphs import as_shown, box, glyphs_of
from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.documents.office import opened
from notesieve.shared.feeds.documents.xml import Element, name_of
from notesieve.shared.feeds.limits import MAX_DEPTH, check_attachments

_AS_HTML = {"p": "p", "tbl": "table", "tr": "tr", "tc": "td", "br": "br", "cr": "br"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "noBreakHyphen": "-"}
_UNSEEN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr"}  # `Fallback` repeats a text box for old readers
_FOOTNOTES = (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES)
_VALUE = qn("w:val")

_Settings = dict[str, str]  # the children of an element such as `w:rPr`, each by name with its value


def word_text(data: bytes, read_embedded: Callable[[bytes], str]) -> str:
    """`read_embedded` gives the text of the HTML or RTF that report generators put into a document whole."""
    with opened(data, "Word file") as stream:
        document = docx.Document(stream)
        check_attachments(len(document.element.findall(f".//{qn('w:altChunk')}")))
        reader = _Reader(document, read_embedded)
        reader.read(document.element.body)
        for relation in document.part.rels.values():
            if relation.reltype in _FOOTNOTES:
                reader.read(parse_xml(relation.target_part.blob))
        return reader.layout.close()


class _Reader:
    def __init__(self, document: Document, read_embedded: Callable[[bytes], str]) -> None:
        self.layout = Layout()
        self._parts = document.part.related_parts
        self._read_embedded = read_embedded
        self._styles: dict[str | None, Element] = {
            style.get(qn("w:styleId")): style for style in document.styles.element
        }

    def read(self, element: Element, paragraph_style: str | None = None) -> None:
        name = name_of(element)
        if name in _UNSEEN or (name == "sdt" and _shows_placeholder(element)):
            return
        if name == "p":
            paragraph_style = _settings(element, "pPr").get("pStyle")
        tag, attributes = self._look(element, paragraph_style) if name == "r" else (_AS_HTML.get(name, "span"), {})
        if name == "tc":
            attributes = {"colspan": _settings(element, "tcPr").get("gridSpan", "")}
        self.layout.start(tag, attributes)
        self._show(name, element)
        for child in element:
            self.read(child, paragraph_style)
        self.layout.end(tag)

    def _show(self, name: str, element: Element) -> None:
        match name:
            case "t":
                self.layout.data(element.text or "")
            case "sym":
                character = chr(int(element.get(qn("w:char"), "20"), 16))
                self.layout.data(as_shown(character, glyphs_of(element.get(qn("w:font"), ""))))
            case "ffData":
                self.layout.data(_field_text(element))
            case "trPr" if (skipped := _settings(element, ".").get("gridBefore", "0")) != "0":
                self.layout.start("td", {"colspan": skipped})
                self.layout.end("td")
            case "altChunk":
                self.layout.start("pre", {})
                self.layout.data(self._read_embedded(self._parts[element.get(qn("r:id"))].blob))
                self.layout.end("pre")
            case _ if name in _CHARACTERS:
                self.layout.data(_CHARACTERS[name])

    def _look(self, run: Element, paragraph_style: str | None) -> tuple[str, dict[str, str]]:
        own = _settings(run, "rPr")
        look = self._style(paragraph_style) | self._style(own.get("rStyle")) | own
        is_unseen = any(_is_on(look.get(switch)) for switch in ("vanish", "strike", "dstrike"))
        tag = "del" if is_unseen else "sup" if look.get("vertAlign") == "superscript" else "span"
        return tag, {"face": look.get("rFonts", ""), "style": "white-space:pre"}

    def _style(self, name: str | None) -> _Settings:
        look: _Settings = {}
        for _ in range(MAX_DEPTH):
            if name is None or (style := self._styles.get(name)) is None:
                break
            look, name = _settings(style, "rPr") | look, _settings(style, ".").get("basedOn")
        return look


def _settings(element: Element, child: str) -> _Settings:
    holder = element if child == "." else element.find(qn(f"w:{child}"))
    items = [] if holder is None else holder
    return {name_of(item): item.get(_VALUE) or item.get(qn("w:ascii")) or "" for item in items}


def _is_on(switch: str | None) -> bool:
    return switch not in (None, "0", "false", "off")


def _shows_placeholder(control: Element) -> bool:
    """A content control that nobody filled in shows a prompt, such as `Choose an item`."""
    return _is_on(_settings(control, "sdtPr").get("showingPlcHdr"))


def _field_text(field: Element) -> str:
    """Return what a form's box or drop-down list shows, which the document holds as state and not as text."""
    if field.find(qn("w:checkBox")) is not None:
        state = _settings(field, "checkBox")
        return box(_is_on(state.get("checked", state.get("default"))))
    state = _settings(field, "ddList")
    options = [entry.get(_VALUE, "") for entry in field.iter(qn("w:listEntry"))]
    chosen = int(state.get("result") or state.get("default") or 0)
    return "".join(options[chosen : chosen + 1])
