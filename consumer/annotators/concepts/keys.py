"""Makes the spellings under which names are looked up.

A stored index holds these keys, so a change to them needs a new `index.FORMAT`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

Kind = Literal["drug", "gene", "disease", "test", "procedure"]
LONGEST_NAME = 120  # characters; a longer entity is not looked up

_GREEK = str.maketrans({"α": " alpha ", "β": " beta ", "γ": " gamma ", "δ": " delta ", "κ": " kappa ", "λ": " lambda "})
_ACCENT_OR_POSSESSIVE = re.compile(r"[\u0300-\u036f]|['’]s\b")
_NON = re.compile(r"\bnon\W+")  # stays with its word, which it reverses
_WORD = re.compile(r"[^\W\d_]+|\d+")
_FILLERS = frozenset({"of", "the", "in", "to", "nos", "unspecified"})
_ENDINGS = [
    (re.compile(pattern), ending)
    for pattern, ending in (
        (r"[ao]e(?=..)", "e"),  # anaemia, oedema
        (r"(?<=...)our(?=s?$)", "or"),
        (r"(?<=...)is(?=ing$|ed$|ation)", "iz"),
        (r"(?<=..)ies$", "y"),
        (r"(?<=em|en)ic$", "ia"),  # anemic, neutropenic
        (r"(?<=...)(?:(?<=s)is|es|(?<![isu])s|e)$", ""),
    )
]


def words_of(name: str) -> list[str]:
    """Return the runs of letters and of digits, in lower case and without accents."""
    if name.isascii() and name.replace(" ", "").isalpha() and "non " not in name.lower():  # as most names are
        return name.lower().split()
    if not name.isascii():
        name = unicodedata.normalize("NFKD", name.replace("®", "").replace("™", "").lower().translate(_GREEK))
    return _WORD.findall(_NON.sub("non", _ACCENT_OR_POSSESSIVE.sub("", name.lower())))


@lru_cache(maxsize=1 << 14)
def compact(name: str) -> str:
    """Return the name without spaces or punctuation, so that `Ki-67` and `ki 67` are one."""
    return "".join(words_of(name))


@lru_cache(maxsize=1 << 14)
def stem(word: str) -> str:
    """Return what a word's singular, plural and British spellings share."""
    for pattern, ending in _ENDINGS:
        word = pattern.sub(ending, word)
    return word


def bag(words: Iterable[str], equivalents: Mapping[str, str]) -> str:
    """Return the stems in sorted order, so that `renal tumours` and `neoplasm of the kidney` are one."""
    stems = [stem(word) for word in words if word not in _FILLERS]
    return " ".join(sorted(map(equivalents.get, stems, stems)))


def key_of(kind: Kind, name: str, equivalents: Mapping[str, str]) -> str:
    """Return a name's key. The order of words counts in drugs and genes alone."""
    return compact(name) if kind in ("drug", "gene") else bag(words_of(name), equivalents)
