"""Reads lexicon.toml: the words and patterns that can state an attribute."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Self

from notesieve.consumer.annotators.words import listed
from notesieve.consumer.ner.characters import LINE_ENDS

LEXICON = Path(__file__).with_name("lexicon.toml")
# The values of these attributes are a closed set, each with its words.
WORDED = ("result", "route", "laterality", "site", "status")

Reading = tuple[str, str]  # an attribute's name and value

_LINE = rf"[\ \t]*+[{LINE_ENDS}]\s*"
# A tab, a bar, a row of dots or a gap parts two cells. Two spaces after a full stop or a colon are only a habit.
_CELL = r"(?:\ ?(?:[\t|]|\.\.\.|…) | (?<![.:])\ \ )(?:[\ \t|…]|\.(?!\d)|(?<=\.)\.)*"
_WORD = r"[^\W\d_][^\W_]*"
_MARK = r"_+|\S"
# Most tokens are such words and marks. Trying them first spares them the patterns, which take five times as long.
_PLAIN = r"[a-z][a-z]++(?!\w) | [,;:)/] | \.(?![.\d])"
_BOX = r"[\[(][\ _]{1,3}[\])] | \[\] | \[\ ?[x✓✔]\ ?\] | \(x\) | [☐□○☒☑✓✔■●] | _{1,3}x_{1,3}"


@dataclass(frozen=True)
class Lexicon:
    scanner: re.Pattern[str]  # matches one token, in a group that is named for its kind
    readings: Mapping[str, tuple[Reading, ...]]  # by word or phrase
    roles: Mapping[str, str]  # likewise
    units: Mapping[str, str]  # the standard spelling, by each way to write it
    dose_units: frozenset[str]  # in standard spelling

    @classmethod
    @cache
    def load(cls) -> Self:
        data = tomllib.loads(LEXICON.read_text(encoding="utf-8"))
        readings: dict[str, tuple[Reading, ...]] = defaultdict(tuple)
        for name in WORDED:
            for value, words in data[name].items():
                for word in listed(words):
                    readings[word] += ((name, value),)
        roles = {word: role for role, words in data["roles"].items() for word in listed(words)}
        spellings = {kind: _spellings(table) for kind, table in data["units"].items()}
        units = spellings["dose"] | spellings["measure"] | spellings["per"]
        parts = data["parts"] | {
            "unit": _any_of(spellings["dose"] | spellings["measure"]),
            "per": rf"(?:(?:\ ?/\ ?|\ per\ ){_any_of(units)}(?![a-z]))",
        }
        phrases = [word for word in (*readings, *roles) if len(word) > 1 and not word.isalnum()]
        openings = [opening for each in data["openings"].values() for opening in listed(each)]
        kinds = {
            "box": _BOX,
            **data["patterns"],
            "phrase": rf"{_any_of(phrases)}(?!(?<=[a-z])[a-z])",
            "word": _WORD,
            "mark": _MARK,
        }
        pattern = "|".join(f"(?P<{kind}>{_filled(body, parts)})" for kind, body in kinds.items())
        plain = rf"\ ?+(?!{_any_of(phrases + openings)})(?P<plain>{_PLAIN})"
        scanner = re.compile(rf"{plain}|(?P<line>{_LINE})|(?P<cell>{_CELL})|\ *+(?:{pattern})", re.VERBOSE)
        return cls(scanner, dict(readings), roles, units, frozenset(data["units"]["dose"]))


def _spellings(table: Mapping[str, str]) -> dict[str, str]:
    return {written: unit for unit, others in table.items() for written in (unit.lower(), *listed(others))}


def _any_of(words: Iterable[str]) -> str:
    """Returns a pattern for the longest of the words. Grouping them by first letter spares most of the attempts."""
    ordered = sorted(set(words), key=lambda word: (word[0], -len(word), word))
    branches = (
        re.escape(first) + "(?:" + "|".join(re.escape(word[1:]) for word in group) + ")"
        for first, group in groupby(ordered, key=lambda word: word[0])
    )
    # A line's end, or a scanner's stray full stop, must not part "not" from "detected".
    return "(?:" + "|".join(branches).replace(r"\ ", r"\.?\s{1,12}") + ")"


def _filled(pattern: str, parts: Mapping[str, str]) -> str:
    return re.sub(r"\{([a-z]+)\}", lambda name: _filled(parts[name[1]], parts), pattern)
