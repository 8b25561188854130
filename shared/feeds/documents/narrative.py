"""Reads the narrative of a CDA document's sections."""

import re
from copy import deepcopy

from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.documents.section_titles import section_title
from notesieve.shared.feeds.documents.xml import Element, lay_out, name_of
from notesieve.shared.feeds.limits import check_length

_AS_HTML = {"title": "h1", "text": "div", "paragraph": "p", "list": "ul", "item": "li", "footnote": "label"}
# A style code that starts with x is a vendor's own, and its style sheet shows these as blocks.
_BLOCK_STYLE = re.compile(
    r"\bx\S{0,40}?(div|block|para|head|title|indent|row\b|(?<!under)(?<!in)line\b)", re.IGNORECASE
)
_SEAM = re.compile(r"([a-z]{3}|.?\D[.,:;)])\|[A-Z0-9].?|.*\w[.,:;)]?\|[A-Z][a-z]")  # the bar is where they touch


def narrative_text(document: Element) -> str:
    """Returns each section's title and text. Coded entries repeat the narrative, and are left out."""
    sections = document.iter("{*}section")
    return join_sections([(_title(section), _text(section.find("{*}text"))) for section in sections])


def join_sections(sections: list[tuple[str, str]]) -> str:
    """Titles and texts as one note, or nothing if there are only titles."""
    if not any(text.strip() for _, text in sections):
        return ""
    check_length(sum(len(text) for _, text in sections))
    return "\n\n".join("\n".join(filter(str.strip, section)) for section in sections if any(map(str.strip, section)))


def _title(section: Element) -> str:
    code = section.find("{*}code")
    value, display = ("", "") if code is None else (code.get("code", ""), code.get("displayName", ""))
    return section_title(_text(section.find("{*}title")), value, display)


def _text(element: Element | None) -> str:
    layout = Layout()
    if element is not None:
        lay_out(_with_blocks(element), layout, _AS_HTML)
        if len(element) == 0 and "\n" in (plain := (element.text or "").strip()):
            return "\n".join(line.strip() for line in plain.split("\n"))  # a note pasted in, whose lines matter
    return layout.close()


def _with_blocks(narrative: Element) -> Element:
    """Return a copy in which `content` that stands for a block, or for an item of its own, is set apart."""
    narrative = deepcopy(narrative)
    for content in list(narrative.iter("{*}content")):
        following = content.getnext()
        if _BLOCK_STYLE.search(content.get("styleCode", "")):
            content.tag = "div"
        elif not content.tail and following is not None and _are_apart(content, following):
            content.tail = " "
    return narrative


def _are_apart(content: Element, following: Element) -> bool:
    """Tell two items that touch from one word in two styles, such as `p` and `T3`, or `HER` and `2`."""
    if name_of(following) != "content":
        return False
    end, start = (content[-1].tail if len(content) else content.text) or "", following.text or ""
    are_entries = content.get("ID") and following.get("ID") and start[:1].isalnum()
    return bool(are_entries or _SEAM.fullmatch(f"{end[-3:]}|{start[:2]}"))
