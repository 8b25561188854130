"""Follows the headings through a note."""

import re

from notesieve.consumer.annotators.layout import BOX, BULLET, FIELD, LINE_END, Cut
from notesieve.consumer.annotators.section.headings import Heading, Headings
from notesieve.consumer.annotators.words import find_words

_OPENING = 32  # the characters of a line that show whether it still belongs to a brief section
_TABLE_ROW = re.compile(r"[^\n\r]{0,80}?(?:\t|\| |\S {3,}\S)")
_BOX = re.compile(rf"{BOX.pattern}|\s*___")


class Outline:
    """Knows the section of the last sentence that it was shown."""

    def __init__(self, headings: Headings, text: str, lower: str) -> None:
        self._headings = headings
        self._text = text
        self._lower = lower
        self._inline = False  # whether the section's text began on its heading's line
        self._has_text = False
        self._double_spaced = True  # whether a blank line has parted all of its lines so far
        self._open: str | None = None
        self._field: str | None = None  # the section that a field names, which holds only for the field's value

    @property
    def section(self) -> str | None:
        return self._field or self._open

    def follow(self, sentence: Cut) -> int:
        """Moves on to the next sentence, and says where it starts once its headings are left off."""
        start, end = sentence.start, sentence.end
        if self._has_text and self._field and self._leaves_field(sentence):
            self._field = None
        if self._has_text and self._open in self._headings.brief and self._leaves_brief_section(sentence):
            self._open = self._field = None
        self._double_spaced &= sentence.line_ends_before != 1
        first_entity = sentence.spans[0][0] if sentence.spans else -1
        while heading := self._headings.read(self._text, start, end, self.section, first_entity):
            start, self._has_text = heading.end, False
            if self._is_field(heading, sentence):
                self._field = heading.section
            else:
                self._open, self._field = heading.section, None
                self._inline, self._double_spaced = start < end, True
        self._has_text = self._has_text or start < end
        return start

    def _is_field(self, heading: Heading, sentence: Cut) -> bool:
        inline = heading.end < sentence.end
        if heading.name in self._headings.fields:
            return inline or self._open == "synoptic_report" or _BOX.match(self._text, heading.end) is not None
        if not (inline and self._open in self._headings.lists and heading.name in self._headings.fields_of_lists):
            return False
        # In capitals, after a blank line or after a list of one line, "Diagnosis:" opens the next section.
        is_set_off = self._text[sentence.start : heading.end].isupper() or sentence.line_ends_before > 1
        return not (is_set_off or self._inline)

    def _leaves_field(self, sentence: Cut) -> bool:
        if FIELD.match(self._text, sentence.start):
            return True
        if _BOX.match(self._text, sentence.start):
            return False
        is_form = self._open in self._headings.lists or _BOX.match(self._text, sentence.end) is not None
        return is_form and sentence.line_ends_before > 0

    def _leaves_brief_section(self, sentence: Cut) -> bool:
        text, start, line_ends = self._text, sentence.start, sentence.line_ends_before
        opening = find_words(self._lower, start, min(start + _OPENING, sentence.end))
        if not line_ends or not self._headings.brief[self._open or ""].isdisjoint(opening):
            return False
        if _is_title(text, start) and not _opens_with_entity(sentence):
            return True
        if BULLET.match(text, start):
            return self._inline and line_ends > 1
        if self._inline:
            hangs_below = line_ends == 1 and text.endswith(("\t", "   "), 0, start) and _opens_with_entity(sentence)
            return not hangs_below
        is_item = self._double_spaced and _opens_with_entity(sentence) and sentence.end - start < 2 * _OPENING
        return line_ends > 1 and not is_item and not _TABLE_ROW.match(text, start)


def _opens_with_entity(sentence: Cut) -> bool:
    return bool(sentence.spans) and sentence.spans[0][0] == sentence.start


def _is_title(text: str, start: int) -> bool:
    field = FIELD.match(text, start)
    return field is not None and (field[0].isupper() or LINE_END.match(text, field.end()) is not None)
