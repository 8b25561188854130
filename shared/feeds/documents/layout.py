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
    **dict.fromkeys(("img", "input", "label", "button", "select", "option"), " "),
}
_STRENGTH = {"": 0, " ": 1, "\n": 2, "\n\n": 3}
_WIDEST = 100  # of a span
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


class _Grid:
    """Counts a table's columns, so that a cell stays in its own past empty and spanning ones."""

    def __init__(self) -> None:
        self.row_has_text = False
        self._row = self._column = self._next_column = 0
        self._taken_until: dict[int, int] = {}  # the row at which each column is free again

    def start_row(self) -> None:
        self._row += 1
        self._column = self._next_column = 0
        self.row_has_text = False

    def start_cell(self, attributes: Mapping[str, str]) -> int:
        """Return how many columns on from the last cell this one starts."""
        column = self._next_column
        while self._taken_until.get(column, 0) > self._row:
            column += 1
        steps = column - self._column
        self._column, self._next_column = column, column + _span(attributes.get("colspan", ""))
        spanned = range(column, min(self._next_column, _WIDEST))
        self._taken_until.update(dict.fromkeys(spanned, self._row + _span(attributes.get("rowspan", ""))))
        return steps


def _span(written: str) -> int:
    return min(max(int(written[:4]), 1), _WIDEST) if written.isdecimal() else 1


class Layout:
    """Takes a parser's events (it is an lxml target) and gives the text that a reader would see."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._open = [_Look()]
        self._gap = ""  # owed before the next text
        self._tabs = 0  # owed after the gap, for the cells passed since the last text
        self._grids = [_Grid()]  # one for each open table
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
        if tag == "table":
            self._grids.append(_Grid())
        elif tag == "tr":
            self._tabs = 0
            self._grids[-1].start_row()
        if tag in ("td", "th"):
            self._tabs += self._grids[-1].start_cell(attributes)
            self._gap = "" if self._grids[-1].row_has_text else self._gap
        elif tag == "br" and not self._tabs:
            self._gap = "\n\n" if "\n" in self._gap else "\n"
        else:
            self._break(tag)

    def end(self, tag: str) -> None:
        if len(self._open) == 1:
            return
        look = self._open.pop()
        if look.tag == "style":
            self._read_sheet()
        if look.unseen:
            return
        if look.tag in ("tr", "table"):
            if self._tabs and self._grids[-1].row_has_text:
                self._write("", raised=False)  # the empty cells that end the row
            self._tabs = 0
        if look.tag == "table":
            inner = self._grids.pop()
            self._grids[-1].row_has_text |= inner.row_has_text
        self._break(look.tag)

    def data(self, text: str) -> None:
        look = self._open[-1]
        if look.tag == "style":
            self._sheet.append(text)
        if look.unseen:
            return
        if not look.verbatim:
            text = " " if text.isspace() else _SPACES.sub(" ", text)  # editors fill an empty cell with `&nbsp;`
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
        if self._tabs:
            gap = gap.strip(" ") + "\t" * self._tabs
        if raised and not self._was_raised and not gap and self._pieces and needs_caret(self._pieces[-1][-1:], words):
            gap = "^"
        self._pieces.append(gap + words)
        self._length += len(gap) + len(words)
        check_length(self._length)
        self._grids[-1].row_has_text, self._tabs, self._was_raised = True, 0, raised

    def _break(self, tag: str) -> None:
        if not self._tabs:  # a paragraph that opens a cell stays on its row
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
