"""Reads the words that a page of a PDF shows, each with its place."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise, product
from typing import Any

from pdfminer.converter import PDFLayoutAnalyzer
from pdfminer.layout import LAParams, LTChar, LTLayoutContainer
from pdfminer.pdffont import PDFFont, PDFSimpleFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager, PDFStackT
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import PDFStream, stream_value
from pdfminer.utils import Matrix, mult_matrix

from notesieve.shared.feeds.documents.glyphs import as_shown, glyphs_of, needs_caret
from notesieve.shared.feeds.documents.pdf_forms import field_words
from notesieve.shared.feeds.documents.pdf_objects import drawing_budget
from notesieve.shared.feeds.documents.reading_order import Word
from notesieve.shared.feeds.limits import MAX_PDF_PAGE_CHARACTERS
from notesieve.shared.feeds.outcomes import FeedError

UNKNOWN = "\N{REPLACEMENT CHARACTER}"  # for a glyph whose font doesn't say which character it is

_CALL_BYTES = 512  # starting on a stream takes as long as reading this much of it
_OVERPRINT_SHIFT = 0.15  # of a character's height
_ANGLE_STEP = 15  # degrees; coarse, so that the lines of a crooked scan count as level


class PageReader(PDFLayoutAnalyzer):
    """Takes what pdfminer draws. It keeps the characters, and of pictures only their area."""

    def __init__(self) -> None:
        super().__init__(PDFResourceManager())
        self.budget = drawing_budget()
        self.pictured_area = 0.0
        self._layers: defaultdict[int, list[LTChar]] = defaultdict(list)
        self._characters = 0

    def read(self, page: PDFPage) -> list[list[Word]]:
        """Return the page's words, in a list for each angle at which they run, so a watermark stays apart."""
        self._layers, self._characters, self.pictured_area = defaultdict(list, {0: []}), 0, 0.0
        _Interpreter(self.rsrcmgr, self).process_page(page)
        layers = {angle: list(_words(characters)) for angle, characters in self._layers.items()}
        layers[0] += field_words(page, self._page_matrix)
        return list(layers.values())

    def begin_page(self, page: PDFPage, ctm: Matrix) -> None:
        super().begin_page(page, ctm)
        self._page_matrix = ctm

    def render_char(self, matrix: Matrix, font: PDFFont, size: float, *style: Any) -> float:
        scaling, rise, code, colours, state = style
        self._characters += 1
        if self._characters > MAX_PDF_PAGE_CHARACTERS:
            raise FeedError("too_large", f"a page has more than the limit of {MAX_PDF_PAGE_CHARACTERS:,} characters")
        angle = _ANGLE_STEP * round(math.degrees(math.atan2(matrix[1] * size, matrix[0] * size)) / _ANGLE_STEP) % 360
        if angle:
            cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
            matrix = mult_matrix(matrix, (cosine, -sine, sine, cosine, 0, 0))
        text, width, shift = _text_of(font, code), font.char_width(code), font.char_disp(code)
        character = LTChar(matrix, font, size, scaling, rise, text, width, shift, colours, state)
        self._layers[angle].append(character)
        return character.adv

    def render_image(self, name: str, stream: PDFStream) -> None:
        a, b, c, d, _, _ = self.ctm
        self.pictured_area += abs(a * d - b * c)

    def paint_path(self, *_path: object) -> None:
        """Lines and shapes hold no text."""


class _Interpreter(PDFPageInterpreter):
    device: PageReader

    def execute(self, streams: Sequence[object]) -> None:
        for stream in map(stream_value, streams):
            self.device.budget.spend(_CALL_BYTES + len(stream.get_data()))
        super().execute(streams)

    def do_Do(self, xobjid_arg: PDFStackT) -> None:
        super().do_Do(xobjid_arg)
        self.device.set_ctm(self.ctm)  # pdfminer leaves the form's own in force


def _text_of(font: PDFFont, code: int) -> str:
    is_by_code = isinstance(font, PDFSimpleFont) and not font.unicode_map
    if is_by_code and (glyphs := glyphs_of(str(getattr(font, "basefont", "")))):
        return as_shown(chr(code), glyphs)
    try:
        return font.to_unichr(code)
    except PDFUnicodeNotDefined:
        return UNKNOWN


def _words(characters: list[LTChar]) -> Iterator[Word]:
    if not characters:
        return
    for line in LTLayoutContainer((0, 0, 0, 0)).group_objects(LAParams(), _printed_once(characters)):
        runs = [list(run) for _, run in groupby(line, key=lambda item: item.get_text().isspace())]
        for index, run in enumerate(runs):
            if letters := [item for item in run if isinstance(item, LTChar) and item.get_text().strip()]:
                first, last = letters[0], letters[-1]
                text = first.get_text() + "".join(_after(*pair) for pair in pairwise(letters))
                yield Word(text, first.x0, last.x1, (first.y0 + first.y1) / 2, first.height, index + 1 < len(runs))


def _after(before: LTChar, character: LTChar) -> str:
    text = character.get_text()
    is_raised = character.y0 > before.y0 + before.height / 5 and character.height <= before.height
    return f"^{text}" if is_raised and before.get_text().isdigit() and needs_caret(before.get_text(), text) else text


def _printed_once(characters: list[LTChar]) -> Iterator[LTChar]:
    """Leave out a character that is drawn again almost in place, which is how some programs make bold."""
    seen: dict[tuple[str, int, int], LTChar] = {}
    for character in characters:
        reach = _OVERPRINT_SHIFT * round(character.height) or 1
        text, column, row = character.get_text(), round(character.x0 / reach), round(character.y0 / reach)
        near = map(seen.get, product([text], (column - 1, column, column + 1), (row - 1, row, row + 1)))
        if not any(other and abs(other.x0 - character.x0) < min(reach, 0.7 * other.width) for other in near):
            seen[text, column, row] = character
            yield character
