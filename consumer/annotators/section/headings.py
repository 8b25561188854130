"""Tells a heading from other text, and names its section."""

import hashlib
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from notesieve.consumer.annotators.layout import ASIDE, NAME
from notesieve.consumer.annotators.words import listed

_CANDIDATE = re.compile(rf"[\s#*=_\[]{{0,20}}+(?:\d\d?\) )?(?P<name>{NAME}){ASIDE}[*=\]]*+(?P<close>:|\.?\s*\Z)[\s*]*")


class Heading(NamedTuple):
    section: str
    end: int  # where the text under it begins


class Headings:
    def __init__(self, added: Mapping[str, Sequence[str]]) -> None:
        built_in = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
        sections = [*((section, listed(names)) for section, names in built_in["sections"].items()), *added.items()]
        self._whole = {_spelling(name).rstrip(": "): section for section, names in sections for name in names}
        letters = built_in["letters"]
        self._letters = dict(zip(zip([None, *letters.values()], letters, strict=False), letters.values(), strict=True))
        self.sections = frozenset(section for section, _ in sections)
        self.brief = frozenset(listed(built_in["brief"]))
        self.relatives = frozenset(listed(built_in["relatives"]))
        self.digest = hashlib.sha256(repr((built_in, added)).encode()).hexdigest()

    def opens(self, text: str, start: int, end: int) -> bool:
        """Whether a heading opens this part of the text."""
        found = _CANDIDATE.match(text, start, end)
        return found is not None and _spelling(found["name"]) in self._whole

    def read(self, text: str, start: int, end: int, current: str | None) -> Heading | None:
        """The heading that opens this part of the text, which stands in the section `current`."""
        if not (found := _CANDIDATE.match(text, start, end)):
            return None
        name = _spelling(found["name"])
        if found["close"] == ":":
            section = self._whole.get(name) or self._letters.get((current, name))
        else:
            ends_a_sentence = found["name"][0].islower() and text.startswith(".", found.end())
            section = None if ends_a_sentence else self._whole.get(name)
        return Heading(section, found.end()) if section else None


def _spelling(name: str) -> str:
    """The one spelling under which a heading is looked up."""
    return " ".join(name.lower().replace("&", " and ").replace("/", " ").replace("-", " ").split())
