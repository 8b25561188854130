"""Lay out HTML's elements as plain text. CDA narrative comes here too, under HTML's names."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from notesieve.shared.feeds.documents.glyphs import Glyphs, as_shown, glyphs_of, needs_caret
from notesieve.shared.feeds.limits import MAX_HTML_DEPTH, check_length, too_deep

# A blank line after a row or an item, since a single line end may be mere wrapping, which a negation reaches across.
_BREAKS = {
    **dict.fromkeys(("p", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre", "blockquote", "section", "article"), "\n\n"),
    **dict.fromkeys(("table", "caption", "tr", "ul", "ol", "li", "dl", "fieldset"), "\n\n"),
    **dict.fromkeys(("div", "dt", "dd", "address", "center", "header", "footer", "aside", "main", "nav"), "\n"),
    **dict.fromkeys(("form", "legend", "figure", "figcaption", "details", "summary", "textarea"), "\n"),
    **dict.fromkeys(("img", "input", "label", "button", "option"), " "),
}
_STRENGTH = {"": 0, " ": 1, "\t": 2, "\n": 3, "\n\n": 4}
_UNSEEN = {"script", "style", "title", "template", "xml", "del", "s", "strike"}
_UNSEEN_STYLE = re.compile(r"display:none|visibility:hidden|line-through")
_FONT = re.compile(r"(?<![\w-])font-family:([^;,]*)")
_SIMPLE_SELECTOR = re.compile(r"\w*\.([\w-]+)")
_SPACES = re.compile(r"[ \t\r\n\f]+")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\ufeff"))


class _Look(NamedTuple):
    tag: str = ""
    unseen: bool = False
    verbatim: bool = False
    raised: bool = False
    glyphs: Glyphs | None = None


class Layout:
    """Takes a parser's events (it is an lxml target) and gives the text that a reader would see."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._open = [_Look()]
        self._gap = ""  # owed before the next text
        self._row_has_text = False
        self._cell_is_new = False
        self._was_raised = False
        self._sheet: list[str] = []
        self._classes: dict[str, str] = {}

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self._open) > MAX_HTML_DEPTH:
            raise too_deep("the HTML", MAX_HTML_DEPTH)
        look = self._look(tag, attributes)
        self._open.append(look)
        if look.unseen:
            return
        if tag == "tr":
            self._row_has_text = self._cell_is_new = False
        if tag in ("td", "th"):
            self._gap = "\t" if self._row_has_text else self._gap
            self._cell_is_new = self._row_has_text
        elif tag == "br" and not self._cell_is_new:
            self._gap = "\n\n" if "\n" in self._gap else "\n"
        else:
            self._break(tag)

    def end(self, _tag: str) -> None:
        if len(self._open) == 1:
            return
        look = self._open.pop()
        if look.tag == "style":
            self._read_sheet()
        if look.tag in ("td", "th"):
            self._cell_is_new = False
        if not look.unseen:
            self._break(look.tag)

    def data(self, text: str) -> None:
        look = self._open[-1]
        if look.tag == "style":
            self._sheet.append(text)
        if look.unseen:
            return
        text = text if look.verbatim else _SPACES.sub(" ", text)
        words = text if look.verbatim else text.strip(" ")
        if not look.verbatim and text.startswith(" "):
            self._gap = self._gap or " "
        if words:
            self._write(as_shown(words, look.glyphs).translate(_INVISIBLE), look.raised)
            self._gap = " " if not look.verbatim and text.endswith(" ") else ""

    def close(self) -> str:
        return "".join(self._pieces).replace("\xa0", " ")

    def _write(self, words: str, raised: bool) -> None:
        gap = self._gap if self._pieces else ""
        if raised and not self._was_raised and not gap and self._pieces and needs_caret(self._pieces[-1][-1:], words):
            gap = "^"
        self._pieces.append(gap + words)
        self._length += len(gap) + len(words)
        check_length(self._length)
        self._row_has_text, self._cell_is_new, self._was_raised = True, False, raised

    def _break(self, tag: str) -> None:
        if not self._cell_is_new:  # a paragraph that opens a cell stays on its row
            self._gap = max(self._gap, _BREAKS.get(tag, ""), key=_STRENGTH.__getitem__)

    def _look(self, tag: str, attributes: Mapping[str, str]) -> _Look:
        outer = self._open[-1]
        rules = [self._classes.get(name, "") for name in attributes.get("class", "").split()[:20]]
        style = "".join(";".join([*rules, attributes.get("style", "")]).lower().split())
        font = found[1] if (found := _FONT.search(style)) else attributes.get("face")
        return _Look(
            tag,
            unseen=outer.unseen or tag in _UNSEEN or "hidden" in attributes or bool(_UNSEEN_STYLE.search(style)),
            verbatim=outer.verbatim or tag in ("pre", "textarea") or "white-space:pre" in style,
            raised=outer.raised or tag == "sup" or "vertical-align:super" in style,
            glyphs=glyphs_of(font) if font else outer.glyphs,
        )

    def _read_sheet(self) -> None:
        """Editors export struck and raised text as classes. Only rules for one plain class are followed."""
        for rule in "".join(self._sheet).replace("<!--", "").split("}"):
            selectors, _, declarations = rule.partition("{")
            for selector in selectors.split(","):
                if simple := _SIMPLE_SELECTOR.fullmatch(selector.strip()):
                    self._classes[simple[1]] = declarations[:1000]
        self._sheet.clear()
