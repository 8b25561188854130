"""Reads the lists in `lists/`: shorthand, codes that the open vocabularies don't reach, and classes of words.

A file has `[sections]` of lines `meaning = spelling, spelling`. A spelling with `(cues)` after it has that meaning
only near a word that starts with one of the cues. The meaning `?` says that a spelling gets no concept. A section
that is named for a system has that system's codes for meanings, and some sections only list words.
"""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from notesieve.consumer.annotators.concepts.keys import compact, stem

FOLDER = Path(__file__).with_name("lists")
UNKNOWN = "?"


class Lists:
    """Holds every section's lines, from all the files."""

    def __init__(self) -> None:
        texts = [file.read_text(encoding="utf-8") for file in sorted(FOLDER.glob("*.txt"))]
        self.digest = hashlib.sha256("".join(texts).encode()).hexdigest()
        self._sections: dict[str, list[str]] = defaultdict(list)
        for text in texts:
            for line in text.splitlines():
                if line.startswith("["):
                    section = self._sections[line.strip("[]")]
                elif line and not line.startswith("#"):
                    section.append(line)

    def pairs(self, section: str) -> Iterator[tuple[str, str]]:
        """Yield each spelling with its meaning."""
        for line in self._sections[section]:
            meaning, spellings = line.split(" = ")
            yield from ((spelling, meaning) for spelling in spellings.split(", "))

    def words(self, section: str) -> frozenset[str]:
        """Return the words of a section that only lists words."""
        return frozenset(word for line in self._sections[section] for word in line.split())

    def equivalents(self) -> dict[str, str]:
        return {stem(word): stem(meaning) for word, meaning in self.pairs("equivalents")}


@dataclass(frozen=True, slots=True)
class Sense:
    meaning: str
    cues: str  # with spaces between them; none on the usual sense


class Shorthand:
    """Holds what the spellings of one type of entity mean.

    A later section adds only spellings that earlier ones lack.
    """

    def __init__(self, lists: Lists, sections: Sequence[str]) -> None:
        self._senses: dict[str, list[Sense]] = {}
        for section in sections:
            senses: dict[str, list[Sense]] = {}
            for written, meaning in lists.pairs(section):
                spelling, _, cues = written.removesuffix(")").partition(" (")
                senses.setdefault(compact(spelling), []).append(Sense(meaning, cues))
            self._senses = senses | self._senses

    def senses(self, name: str) -> Sequence[Sense]:
        key = compact(name)
        # `UTIs` is a plural, and `SIRS` is not.
        is_plural = name.endswith("s") and len(key) > 3 and not name.endswith("ss")
        return self._senses.get(key) or (self._senses.get(key[:-1], ()) if is_plural else ())

    def certain(self, name: str) -> str:
        """Return the meaning of a name that has one whatever its context, or else the name."""
        senses = self.senses(name)
        return senses[0].meaning if len(senses) == 1 and not senses[0].cues else name


def choose(senses: Sequence[Sense], lower: str, start: int, end: int) -> str:
    """Return the meaning whose cues are in `lower[start:end]`, or else the usual one. Cues for two settle nothing."""
    if len(senses) == 1 and not senses[0].cues:
        return senses[0].meaning
    cued = {sense.meaning for sense in senses if sense.cues and _any_of(sense.cues).search(lower, start, end)}
    meanings = cued or {sense.meaning for sense in senses if not sense.cues}
    return meanings.pop() if len(meanings) == 1 else UNKNOWN


@cache
def _any_of(cues: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, cues.split()))})")
