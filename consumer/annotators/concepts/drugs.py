"""Links drugs to their RxNorm ingredients and to MeSH."""

import re

from notesieve.consumer.annotators.concepts.index import Index
from notesieve.consumer.annotators.concepts.keys import compact, words_of
from notesieve.consumer.annotators.concepts.merging import Found, first_by_system, of_system
from notesieve.consumer.annotators.concepts.shorthand import UNKNOWN, Lists, Shorthand
from notesieve.consumer.annotators.concepts.spelling import Spelling

_STRENGTH = re.compile(
    r"(?<![\w-])\d[\d./-]*\s*(?:%|(?:mg|mcg|g|ml|meq|units?|iu)\b(?:/\w+)?)|(?<=[a-z]{4}) [\d./-]{3,}$", re.I
)
_JOINERS = (re.compile(r"\s*(?:[/+&]|,\s|\s(?:and|with|plus)\s)\s*", re.I), re.compile(r"(?<=\w\w\w)[-–](?=\w\w)"))


class Salts:
    """Takes a drug's salts and forms off its name."""

    def __init__(self, lists: Lists) -> None:
        self._forms, self._salts = lists.words("drug forms"), lists.words("salts")

    def plainer(self, name: str) -> list[str]:
        """Return the name less its forms, and less its salts too. `zinc sulfate` has nothing but salts, and stays."""
        words = [word for word in words_of(_STRENGTH.sub(" ", name)) if word not in self._forms]
        plain = [word for word in words if word not in self._salts]
        return [" ".join(each) for each in (words, plain) if len("".join(each)) > 1]


class Drugs:
    def __init__(self, index: Index, lists: Lists, shorthand: Shorthand) -> None:
        self._index, self._shorthand, self._salts = index, shorthand, Salts(lists)
        self._spelling = Spelling(index)

    def link(self, name: str) -> Found:
        whole = self._index.find("drug", name) or ()
        if not of_system(whole, "RxNorm") and (parts := self._combination(name)):
            return first_by_system(parts, whole)
        # `calcium / vitamin X` is not a salt of vitamin X.
        if _JOINERS[0].search(_STRENGTH.sub(" ", name)):
            return whole
        found = self._single(name)
        if found is None and len(name.split()) <= 2:
            return self._spelling.mended(compact(name))
        return found or ()

    def _single(self, name: str) -> Found | None:
        """Return one drug's concepts, with those of its plainer names for the systems that lack it. None is unknown."""
        found = self._index.find("drug", name)
        if found and of_system(found, "RxNorm") and of_system(found, "MeSH"):
            return found
        for plainer in self._salts.plainer(name):
            if (plain := self._spelt_out(plainer)) is not None:
                found = first_by_system(found or (), plain)
        return found

    def _spelt_out(self, name: str) -> Found | None:
        meaning = self._shorthand.certain(name)
        if meaning == UNKNOWN or (meaning == name and self._shorthand.senses(name)):
            return ()
        if " + " in meaning:
            return self._combination(meaning)
        found = self._index.find("drug", meaning)
        return found if found is not None or len(name) < 6 else self._index.find("drug", _other_number(meaning))

    def _combination(self, name: str) -> Found:
        """Return the concepts of all parts, provided that each is a known drug."""
        for joiner in _JOINERS:
            if len(names := joiner.split(_STRENGTH.sub(" ", name).strip())) > 1:
                parts = [self._spelt_out(each) or self._single(each) or self._combination(each) for each in names]
                systems = [each for each in ("RxNorm", "MeSH") if all(of_system(part, each) for part in parts)]
                found = (concept for system in systems for part in parts for concept in of_system(part, system))
                return tuple(dict.fromkeys(found)) if "RxNorm" in systems else ()
        return ()


def _other_number(name: str) -> str:
    """Return the plural of a singular, or the reverse: MeSH names classes of drugs in the plural."""
    return name[:-1] if name.endswith("s") else f"{name}s"
