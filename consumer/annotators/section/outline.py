"""Follows the headings through a note."""

from notesieve.consumer.annotators.layout import BULLET, FIELD, LINE_END, Cut
from notesieve.consumer.annotators.section.headings import Headings
from notesieve.consumer.annotators.words import find_words

_OPENING = 24  # the characters of a line in which a relative is looked for


class Outline:
    """Knows the section of the last sentence that it was shown."""

    def __init__(self, headings: Headings, text: str, lower: str) -> None:
        self._headings = headings
        self._text = text
        self._lower = lower
        self._inline = False  # whether the section's text began on its heading's line
        self._has_text = False
        self.section: str | None = None

    def follow(self, sentence: Cut) -> int:
        """Moves on to the next sentence, and says where it starts once its headings are left off."""
        start, end = sentence.start, sentence.end
        if self.section in self._headings.brief and self._has_text and self._leaves(sentence):
            self.section = None
        while heading := self._headings.read(self._text, start, end, self.section):
            self.section, start = heading
            self._has_text, self._inline = False, start < end
        self._has_text = self._has_text or start < end
        return start

    def _leaves(self, sentence: Cut) -> bool:
        """Whether a sentence is no longer part of a brief section."""
        text, start, line_ends = self._text, sentence.start, sentence.line_ends_before
        if not line_ends or not self._headings.relatives.isdisjoint(find_words(self._lower, start, start + _OPENING)):
            return False
        return line_ends > 1 or (self._inline and not BULLET.match(text, start)) or _is_title(text, start)


def _is_title(text: str, start: int) -> bool:
    field = FIELD.match(text, start)
    return field is not None and (field[0].isupper() or LINE_END.match(text, field.end()) is not None)
