"""Tells a heading from other text by its words, and names its section."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from notesieve.consumer.annotators.layout import ASIDE
from notesieve.consumer.annotators.words import listed

_CANDIDATE = re.compile(
    rf"[\s#*=_\[<>~-]{{0,20}}+(?:\d\d?\) )?(?P<name>[^\W\d_](?:[\w /&',+]|(?<! )-(?! )){{0,59}}+){ASIDE}[*=\]>~_]*+"
    r"(?P<close>:|[ .=-]*+\s*\Z|\t|[-–—] )[\s*]*"
)
_WORD = re.compile(r"[^\s/,&-]+")
_SHORT_FORM_JOINED = re.compile(r"(?<=[a-z]{3})hx\b")  # "FamHx"
_PARTS = re.compile(r"[,/&]| and ")
_LONGEST_TITLE = 8  # words


class Heading(NamedTuple):
    section: str | None  # None for one that only ends the section above
    end: int  # where the text under it begins
    name: str  # as it is spelt in headings.toml


class _Title(NamedTuple):
    """Holds the sections that words could name which are no known heading."""

    as_a_list: str | None
    by_its_words: str | None
    is_unnamed: bool


class Headings:
    def __init__(self, added: Mapping[str, Sequence[str]]) -> None:
        rules = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        sections = [*((section, listed(names)) for section, names in rules["sections"].items()), *added.items()]
        self._short_forms: dict[str, str] = rules["short_forms"]
        self._qualifiers = frozenset(listed(rules["qualifiers"]))
        self._not_in_titles = frozenset(listed(rules["not_in_titles"]))
        self._whole = {_spelling(name): section for section, names in sections for name in names}
        of_site = {_spelling(name) for names in added.values() for name in names}
        self._doubtful = frozenset(listed(rules["doubtful"])) - of_site
        self._problem_lists = frozenset(listed(rules["problem_lists"]))
        self._by_words = {self._words(name): self._whole[name] for name in self._whole if name not in self._doubtful}
        self._key_words = [
            (self._words(name), section) for section, names in rules["key_words"].items() for name in listed(names)
        ]
        self._unnamed = {self._words(name) for name in listed(rules["unnamed"])}
        letters = rules["letters"]
        self._letters = dict(zip(zip([None, *letters.values()], letters, strict=False), letters.values(), strict=True))

        self.sections = frozenset(section for section, _ in sections)
        self.fields = frozenset(listed(rules["fields"])) - of_site
        self.fields_of_lists = frozenset(listed(rules["fields_of_lists"])) - of_site
        self.lists = frozenset(listed(rules["lists"]))
        self.brief = {section: frozenset(listed(words)) for section, words in rules["brief"].items()}
        self.digest = hashlib.sha256(repr((rules, added)).encode()).hexdigest()
        # The same names of fields come in note after note.
        self._of_title = lru_cache(4096)(self._read_title)

    def opens(self, text: str, start: int, end: int) -> bool:
        """Returns whether a heading opens this part of the text."""
        return self.read(text, start, end, current=None) is not None

    def is_unmistakable(self, name: str) -> bool:
        """Returns whether these words and a colon are a heading even in the middle of a line."""
        name = _spelling(name)
        if name in self._doubtful or name in self.fields or name in self.fields_of_lists:
            return False
        return name in self._whole or (len(words := self._words(name)) > 1 and words in self._by_words)

    def read(self, text: str, start: int, end: int, current: str | None, first_entity: int = -1) -> Heading | None:
        """Returns the heading that opens this part of the text, which stands in the section `current`."""
        if not (found := _CANDIDATE.match(text, start, end)):
            return None
        name = _spelling(found["name"])
        has_colon, stands_alone = found["close"] == ":", found.end("close") == end
        holds_entity = start <= first_entity < found.end("name")
        if name in self._doubtful:
            counts = has_colon and not holds_entity and current not in self._problem_lists
            section = self._whole[name] if counts else None
        elif has_colon:
            section = self._whole.get(name) or self._letters.get((current, name))
        elif not stands_alone:  # "PMH - asthma", or the first cell of a row that is not a table's header
            counts = first_entity >= 0 and name in self._whole and self.is_unmistakable(name)
            section = self._whole[name] if counts else None
        elif found["name"][0].islower() and text.startswith(".", found.end()):
            return None  # the end of a wrapped sentence
        else:
            section = self._whole.get(name)
        is_title = has_colon or (stands_alone and _is_title(text, found))
        if not section and is_title:
            title = self._of_title(found["name"].lower())
            section = title.as_a_list  # even where the model took a part of it for an entity
            if not section and not holds_entity:
                if not has_colon and title.is_unnamed:
                    return Heading(None, found.end(), name)
                section = title.by_its_words
        return Heading(section, found.end(), name) if section else None

    def _read_title(self, title: str) -> _Title:
        is_unnamed = self._words(_spelling(title)) - self._qualifiers in self._unnamed
        return _Title(self._of_a_list(title), self._by_its_words(title), is_unnamed)

    def _by_its_words(self, title: str) -> str | None:
        words = self._words(title)
        if len(words) > _LONGEST_TITLE or not self._not_in_titles.isdisjoint(words):
            return None
        if section := self._less_qualifiers(words):
            return section
        return next((section for key_words, section in self._key_words if key_words <= words), None)

    def _of_a_list(self, title: str) -> str | None:
        """Of a list of headings, such as "Allergies, adverse reactions, alerts", the first names the section."""
        parts = [part for part in _PARTS.split(title) if part.strip()]
        if len(parts) < 2 or not all(self._less_qualifiers(self._words(part)) for part in parts):
            return None
        return self._less_qualifiers(self._words(title)) or self._less_qualifiers(self._words(parts[0]))

    def _less_qualifiers(self, words: frozenset[str]) -> str | None:
        """Returns the section of a known heading that lacks only qualifiers of these words, the fewest first."""
        own = words - self._qualifiers
        tries = (words, *(own | {qualifier} for qualifier in sorted(words - own)), own)
        return next(filter(None, map(self._by_words.get, tries)), None)

    def _words(self, name: str) -> frozenset[str]:
        words = _WORD.findall(_SHORT_FORM_JOINED.sub(" hx", name))
        return frozenset([self._short_forms.get(word, word) for word in words if word != "and"])


@lru_cache(4096)
def _spelling(name: str) -> str:
    """Returns the one spelling under which a heading is looked up."""
    return " ".join(_WORD.findall(name.lower().replace("&", " and ").rstrip(": ")))


def _is_title(text: str, found: re.Match[str]) -> bool:
    """Returns whether words with no colon are set as a title: in capitals, or with a capital and no full stop."""
    return found["name"].isupper() or (found["name"][0].isupper() and not text.startswith(".", found.end()))
