"""What kind each character is, for a whole text at once. Words are found here, so they don't depend on a tokenizer."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from notesieve.consumer.arrays import Bools, Ints

LINE_ENDS = "\n\r\f\v\x85\u2028\u2029"
# A tab or a run of spaces between two words of one line parts cells or columns. No name runs across it.
# Opening with one class makes the search much faster.
COLUMN_GAP = re.compile(r"[ \t\xa0](?<=\S.)(?:[ \xa0]?\t|[ \xa0]{2}|(?<=\t))[ \t\xa0]*+(?=\S)")

_WRITTEN_LINE_ENDS = ("\\.br\\", "\\r\\n", "\\n")  # HL7's comes first, as a word with an n may follow it
_SPACE, _NEWLINE, _SYMBOL, _LETTER, _CAPITAL = range(5)


def with_line_ends(text: str) -> str:
    """Some exports write a line end as JSON's escape or as HL7's. This restores it, with every character in its place.

    The padding goes before each line end. After it, every line would seem to be indented.
    """
    for escape in _WRITTEN_LINE_ENDS:
        text = text.replace(escape, "\n".rjust(len(escape)))
    return text


def _kind(character: str) -> int:
    if character in LINE_ENDS:
        return _NEWLINE
    if character.isspace() or character in "\u200b\ufeff":
        return _SPACE
    if character.isupper():
        return _CAPITAL
    if unicodedata.east_asian_width(character) == "W":  # written without spaces: each is a word
        return _SYMBOL
    joins = character == "\xad" or unicodedata.category(character).startswith("M")
    return _LETTER if character.isalnum() or joins else _SYMBOL


_ASCII = np.array([_kind(chr(code)) for code in range(128)], dtype=np.int8)


@dataclass(frozen=True)
class Characters:
    """Every array has one element for each code point of a text."""

    kinds: NDArray[np.int8]

    @classmethod
    def of(cls, text: str) -> "Characters":
        codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        kinds = _ASCII[np.minimum(codes, 127)]
        wide = codes > 127
        distinct, which = np.unique(codes[wide], return_inverse=True)
        kinds[wide] = np.array([_kind(chr(code)) for code in distinct], dtype=np.int8)[which]
        return cls(kinds)

    @property
    def visible(self) -> Bools:
        return self.kinds >= _SYMBOL

    @property
    def newline(self) -> Bools:
        return np.equal(self.kinds, _NEWLINE)

    @property
    def capital(self) -> Bools:
        return np.equal(self.kinds, _CAPITAL)

    def words(self) -> tuple[Ints, Ints]:
        """Each character's word, and the words' bounds. A word is a run of letters and digits, or one other sign."""
        letter = self.kinds >= _LETTER
        opens = np.ones(len(letter), dtype=bool)
        opens[1:] = ~(letter[1:] & letter[:-1])
        return np.cumsum(opens) - 1, np.append(np.flatnonzero(opens), len(letter))
