"""The narrative of a CDA document's sections."""

from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.documents.xml import Element, lay_out
from notesieve.shared.feeds.limits import check_length

_AS_HTML = {"title": "h1", "text": "div", "paragraph": "p", "list": "ul", "item": "li", "footnote": "label"}


def narrative_text(document: Element) -> str:
    """Each section's title and text. Coded entries repeat the narrative, and are left out."""
    sections = [
        (_text(section.find("{*}title")), _text(section.find("{*}text"))) for section in document.iter("{*}section")
    ]
    return join_sections(sections)


def join_sections(sections: list[tuple[str, str]]) -> str:
    """Titles and texts as one note, or nothing if there are only titles."""
    if not any(text.strip() for _, text in sections):
        return ""
    check_length(sum(len(text) for _, text in sections))
    return "\n\n".join("\n".join(filter(str.strip, section)) for section in sections if any(map(str.strip, section)))


def _text(element: Element | None) -> str:
    layout = Layout()
    if element is not None:
        lay_out(element, layout, _AS_HTML)
        if len(element) == 0 and "\n" in (plain := (element.text or "").strip()):
            return "\n".join(line.strip() for line in plain.split("\n"))  # a note pasted in, whose lines matter
    return layout.close()
