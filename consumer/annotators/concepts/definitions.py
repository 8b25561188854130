"""Finds the abbreviations that a note defines, as in `mitral stenosis (MS)`.

The letters are matched as by Schwartz and Hearst (2003): from the right, with the first at the start of a word.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from notesieve.consumer.annotators.concepts.entity_types import DRUG, type_of
from notesieve.consumer.results import Entity

_BRACKETED = re.compile(r"[(\[]([A-Za-z0-9][A-Za-z0-9/-]{1,9})[)\];]")
_CLAUSE_END = re.compile(r"[.;:(]\s|\n\s*\n")
_TRIAL_CODE = re.compile(r"[A-Z][A-Za-z]{1,3}[ -]?\d[\d -]{2,}[A-Za-z]?")
_REACH = 100  # characters before the bracket


def definitions(text: str, entities: Sequence[Entity]) -> dict[str, str]:
    """Return the long form of each abbreviation, as the note first gives it."""
    defined: dict[str, str] = {}
    for short, long in (*_between_entities(text, entities), *_in_running_text(text)):
        defined.setdefault(short, long)
    return defined


def _between_entities(text: str, entities: Sequence[Entity]) -> Iterator[tuple[str, str]]:
    for first, second in pairwise(entities):
        if text[second.start - 1] not in "([" or text[first.end : second.start - 1].strip():
            continue
        long, short = sorted((first.text, second.text), key=len, reverse=True)
        if first.label != second.label or len(short) > 10 or not _is_abbreviation(short):
            continue
        # Chemists reorder the letters, as in `N-nitrosodiethylamine (DEN)`, or use none of them.
        has_its_letters = set(filter(str.isalpha, short.lower())) <= set(long.lower())
        if _long_form(short, long) or (
            type_of(first.label) is DRUG and (has_its_letters or _TRIAL_CODE.fullmatch(short))
        ):
            yield short, long


def _in_running_text(text: str) -> Iterator[tuple[str, str]]:
    for found in _BRACKETED.finditer(text):
        if _is_abbreviation(short := found[1]):
            clause = _CLAUSE_END.split(text[max(0, found.start() - _REACH) : found.start()])[-1]
            if long := _long_form(short, " ".join(clause.split()[-len(short) - 2 :])):
                yield short, long


def _is_abbreviation(short: str) -> bool:
    # `Taxol` is a name, but `Dox` is short for one.
    return short[0].isalnum() and (any(map(str.isupper, short[1:])) or (len(short) <= 3 and short[0].isalpha()))


def _long_form(short: str, before: str) -> str | None:
    first, *rest = filter(str.isalnum, (short[0] + short[1:].removesuffix("s")).lower())
    lower = before.lower()
    at = len(lower)
    for letter in reversed(rest):
        if (at := lower.rfind(letter, 0, at)) < 0:
            return None
    at = lower.rfind(first, 0, at)
    while at > 0 and lower[at - 1].isalnum():
        at = lower.rfind(first, 0, at)
    return before[at:] if at >= 0 and len(before) - at > len(short) + 1 else None
