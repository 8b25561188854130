"""Reads the visible text of HTML."""

import re
from collections.abc import Mapping

from lxml import etree

from notesieve.shared.feeds.documents.glyphs import box
from notesieve.shared.feeds.documents.layout import Layout
from notesieve.shared.feeds.limits import check_items
from notesieve.shared.feeds.outcomes import FeedError

_PIECE = 2**16
# Older parsers take `<5 mm` for a tag, and all take `<LLN` for one.
_LONE_BRACKET = re.compile(r"<(?![!?]|/?[A-Za-z][\w:.-]*+(?:\s[^<>]*+)?/?>|[a-z]+\s+[\w-]+=[\"'])")
_VALUE_NOT_SHOWN = {"hidden", "password", "submit", "reset", "button", "image", "file"}


class _FormLayout(Layout):
    """Also shows what a form's fields hold: a box's state, a typed value, and the chosen option of a list."""

    def __init__(self) -> None:
        super().__init__()
        self._options: list[list[str]] | None = None  # the texts within an open `select`
        self._chosen: list[list[str]] = []
        self._shows_first = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        super().start(tag, attributes)
        kind = attributes.get("type", "").strip().lower()
        if tag == "input" and kind in ("checkbox", "radio"):
            self.data(box("checked" in attributes))
        elif tag == "input" and kind not in _VALUE_NOT_SHOWN:
            self.data(attributes.get("value", ""))
        elif tag == "select":
            self._options, self._chosen, self._shows_first = [], [], "multiple" not in attributes
        elif tag == "option" and self._options is not None:
            self._options.append([])
            if "selected" in attributes:
                self._chosen.append(self._options[-1])

    def end(self, tag: str) -> None:
        if tag == "select" and self._options is not None:
            shown = self._chosen or (self._options[:1] if self._shows_first else [])
            super().data(", ".join("".join(option).strip() for option in shown))
            self._options = None
        super().end(tag)

    def data(self, text: str) -> None:
        if self._options:
            self._options[-1].append(text)
        else:
            super().data(text)


def html_text(html: str) -> str:
    check_items("the HTML", html.count("<"))
    layout = _FormLayout()
    parser = etree.HTMLParser(target=layout, encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
    data = ("<body>" + _LONE_BRACKET.sub("&lt;", html)).encode(errors="replace")
    try:
        for start in range(0, len(data), _PIECE):  # in pieces, so that passing a limit stops the parser
            parser.feed(data[start : start + _PIECE])
        parser.close()
    except etree.LxmlError:
        raise FeedError("bad_attachment", "the HTML can't be parsed") from None
    return layout.close()
