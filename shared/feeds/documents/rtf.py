"""Reads the visible text of RTF."""

import re
from dataclasses import dataclass, replace

from notesieve.shared.feeds.documents.glyphs import Glyphs, as_shown, glyphs_of, needs_caret
from notesieve.shared.feeds.documents.rtf_fields import FormField
from notesieve.shared.feeds.limits import MAX_DEPTH, check_items, check_length, too_deep
from notesieve.shared.feeds.outcomes import FeedError
from notesieve.shared.text import codec_named

_TOKEN = re.compile(
    rb"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?"
    rb"|(?P<hex>(?:\\'[0-9a-fA-F]{2}[\r\n]*+)++)"
    rb"|\\(?P<symbol>.)|(?P<brace>[{}])|(?P<text>[^\\{}\r\n\0]+)|[\r\n\0]+|\\",
    re.DOTALL,
)
_SYMBOL_FIELD = re.compile(rb'\s*SYMBOL (\d{2,3}) \\\\f "([^"]{1,40})"')
_CHARACTERS = {
    **dict.fromkeys((b"par", b"line", b"\n", b"\r"), "\n"),
    **dict.fromkeys((b"row", b"nestrow", b"sect", b"page", b"column"), "\n\n"),
    **dict.fromkeys((b"tab", b"cell", b"nestcell"), "\t"),
    **dict.fromkeys((b"~", b"emspace", b"enspace", b"qmspace", b"footnote", b"shptxt"), " "),
    b"emdash": "—",
    b"endash": "–",
    b"bullet": "•",
    b"_": "-",
    b"\\": "\\",
    b"{": "{",
    b"}": "}",
    b"lquote": "‘",
    b"rquote": "’",
    b"ldblquote": "“",
    b"rdblquote": "”",
}
_NOT_TEXT = {
    *(b"colortbl", b"stylesheet", b"info", b"pict", b"objdata", b"fldinst", b"listtable", b"listoverridetable"),
    *(b"header", b"headerl", b"headerr", b"headerf", b"footer", b"footerl", b"footerr", b"footerf", b"annotation"),
    *(b"revtbl", b"filetbl", b"sp", b"shprslt", b"nonesttables", b"pn", b"xe", b"tc", b"template"),
}
_STARRED_TEXT = {b"shpinst", b"nesttableprops", b"footnote"}  # optional groups that hold text boxes or a row's end
_HIDING = {b"v", b"strike", b"striked", b"deleted"}
_CODE_PAGES = {
    77: "mac-roman",
    128: "cp932",
    129: "cp949",
    134: "cp936",
    136: "cp950",
    161: "cp1253",
    162: "cp1254",
    163: "cp1258",
    177: "cp1255",
    178: "cp1256",
    186: "cp1257",
    204: "cp1251",
    222: "cp874",
    238: "cp1250",
}
_DOCUMENT_CODE_PAGES = {b"mac": "mac-roman", b"pc": "cp437", b"pca": "cp850"}


@dataclass(slots=True)
class _Group:
    skipped: bool = False
    in_font_table: bool = False
    hiding: frozenset[bytes] = frozenset()
    raised: bool = False
    in_cell: bool = False
    field: FormField | None = None
    font: int | None = None
    fallback_length: int = 1  # how many characters follow each \u for readers that don't know it


def rtf_text(data: bytes) -> str:
    check_items("the RTF", data.count(b"\\") + data.count(b"{"))
    return _Reader().read(data)


def _unhex(escapes: bytes) -> bytes:
    return bytes.fromhex(escapes.replace(b"\\'", b"").decode())


class _Reader:
    def __init__(self) -> None:
        self._group = _Group()
        self._outer: list[_Group] = []
        self._pieces: list[str] = []
        self._length = 0
        self._code_page = "cp1252"
        self._default_font = 0
        self._font_names: dict[int, str] = {}
        self._font_pages: dict[int, str] = {}
        self._fallback = 0
        self._starred = False
        self._was_raised = False
        self._idle_breaks = 0  # line ends in a cell that no text has followed yet

    def read(self, data: bytes) -> str:
        at = 0
        while token := _TOKEN.match(data, at):
            at = token.end()
            if word := token["word"]:
                number = int(token["number"]) if token["number"] else None
                if word == b"bin":
                    at += max(number or 0, 0)
                elif word == b"fldinst" and (symbol := _SYMBOL_FIELD.match(data, at)):
                    self._write(as_shown(chr(int(symbol[1])), glyphs_of(symbol[2].decode("latin-1"))))
                elif word == b"field":
                    self._group.field = FormField(starts_at=self._length)
                elif self._group.field:
                    self._group.field.note(word, number)
                self._control(word, number)
            elif token["brace"]:
                self._brace(token["brace"])
            elif self._group.skipped:
                if self._group.field and (token["text"] or token["hex"]):
                    self._group.field.spell((token["text"] or _unhex(token["hex"])).decode(self._code_page, "replace"))
            elif token["symbol"]:
                self._control(token["symbol"], None)
            elif token["hex"]:
                self._bytes(_unhex(token["hex"]), raw=False)
            elif token["text"]:
                self._bytes(token["text"], raw=True)
            elif not self._outer and b"\n" in token[0]:  # between documents, or in plain lines after the last
                self._write("\n")
        if self._outer:
            raise FeedError("bad_attachment", "the RTF is cut short")
        text = "".join(self._pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.replace("\t\n\n", "\n\n").replace("\xa0", " ").strip(" \n")

    def _brace(self, brace: bytes) -> None:
        self._fallback, self._starred = 0, False
        if brace == b"{":
            if len(self._outer) >= MAX_DEPTH:
                raise too_deep("the RTF")
            self._outer.append(self._group)
            self._group = replace(self._group)
        elif self._outer:
            field = self._group.field
            if field and field is not self._outer[-1].field and field.starts_at == self._length:
                self._write(field.shown())
            self._group = self._outer.pop()

    def _control(self, word: bytes, number: int | None) -> None:
        group = self._group
        starred, self._starred = self._starred, word == b"*"
        if group.skipped or word in _NOT_TEXT or (starred and word not in _STARRED_TEXT):
            group.skipped = True
        elif word == b"u" and number is not None:
            self._write(as_shown(chr(number % 0x10000), self._glyphs()))
            self._fallback = group.fallback_length
        elif word in _CHARACTERS:
            self._fallback = 0
            self._character(word)
        elif word in (b"trowd", b"intbl", b"pard"):
            group.in_cell = word != b"pard"
        elif word in _HIDING:
            switch = {word.replace(b"striked", b"strike")}
            group.hiding = group.hiding - switch if number == 0 else group.hiding | switch
        elif word in (b"super", b"up", b"nosupersub", b"sub", b"dn"):
            group.raised = word in (b"super", b"up") and number != 0
        elif word == b"plain":
            group.hiding, group.raised, group.font = frozenset(), False, None
        else:
            self._set_encoding(word, number or 0)

    def _character(self, word: bytes) -> None:
        idle_breaks = self._idle_breaks
        if word in (b"cell", b"nestcell") and idle_breaks:  # they would push the next cell off its row
            del self._pieces[-idle_breaks:]
        self._write(_CHARACTERS[word])
        if word == b"row":
            self._group.in_cell = False
        elif _CHARACTERS[word] == "\n" and self._group.in_cell and not self._group.in_font_table:
            self._idle_breaks = idle_breaks + 1

    def _set_encoding(self, word: bytes, number: int) -> None:
        match word:
            case b"f":
                self._group.font = number
            case b"deff":
                self._default_font = number
            case b"uc":
                self._group.fallback_length = max(number, 0)
            case b"fonttbl":
                self._group.in_font_table = True
            case b"fcharset" if number in _CODE_PAGES:
                self._font_pages[self._font()] = _CODE_PAGES[number]
            case b"ansicpg":
                self._code_page = codec_named(f"cp{number}") or self._code_page
            case _:
                self._code_page = _DOCUMENT_CODE_PAGES.get(word, self._code_page)

    def _bytes(self, data: bytes, raw: bool) -> None:
        data, self._fallback = data[self._fallback :], max(self._fallback - len(data), 0)
        if self._group.in_font_table:
            self._font_names[self._font()] = (self._font_names.get(self._font(), "") + data.decode("latin-1"))[:80]
        elif glyphs := self._glyphs():
            self._write(as_shown(data.decode("latin-1"), glyphs))
        else:
            code_page = self._font_pages.get(self._font(), self._code_page)
            try:  # senders that paste text into RTF leave it as UTF-8
                self._write(data.decode("utf-8" if raw else code_page))
            except UnicodeDecodeError:
                self._write(data.decode(code_page, "replace"))

    def _font(self) -> int:
        return self._default_font if self._group.font is None else self._group.font

    def _glyphs(self) -> Glyphs | None:
        return glyphs_of(self._font_names.get(self._font(), ""))

    def _write(self, text: str) -> None:
        group = self._group
        if group.hiding:  # the lines and cells stay, so that the words around them stay apart
            text = "".join(character for character in text if character in "\n\t")
        if group.skipped or group.in_font_table or not text:
            return
        if group.raised and not self._was_raised and self._pieces and needs_caret(self._pieces[-1][-1], text):
            text = "^" + text
        self._was_raised, self._idle_breaks = group.raised, 0
        self._pieces.append(text)
        self._length += len(text)
        check_length(self._length)
