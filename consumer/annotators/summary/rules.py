"""Reads rules.toml: what the summary knows of tumours and of notes."""

import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

from notesieve.consumer.annotators.words import listed
from notesieve.consumer.results import Entity

RULES = Path(__file__).with_suffix(".toml")
REACH = 60  # how many characters from an entity a cue may be

Ranges = Sequence[Sequence[int]]  # of ICD-O-3 morphologies, each with its first and its last
_Holder = TypeVar("_Holder")


@dataclass(frozen=True, eq=False)
class Family:
    """Morphologies that can name one tumour."""

    organs: tuple[str, ...]  # empty if it can arise anywhere
    apart: bool
    graded_in_words: bool


@dataclass(frozen=True)
class TumourRules:
    sections: Mapping[str | None, float]
    cues: Mapping[str, re.Pattern[str]]
    reached: frozenset[str]
    unpaired: frozenset[str]
    origins: Mapping[int, str]
    families: Mapping[int, Family]  # by morphology, as are origins
    narrower: Mapping[str, Ranges]
    subtypes: Mapping[str, Mapping[str, re.Pattern[str]]]

    @classmethod
    def load(cls) -> Self:
        data = tomllib.loads(RULES.read_text(encoding="utf-8"))
        return cls(
            sections=data["sections"],
            cues={name: re.compile(pattern, re.VERBOSE) for name, pattern in data["cues"].items()},
            reached=frozenset(listed(data["organs"]["reached"])),
            unpaired=frozenset(listed(data["organs"]["unpaired"])),
            origins=_by_morphology(data["origins"].items()),
            families=_by_morphology((_family(each), each["codes"]) for each in data["families"].values()),
            narrower=data["narrower"],
            subtypes={
                broad: {code: re.compile(rf"(?<![a-z-])(?:{words})") for code, words in subtypes.items()}
                for broad, subtypes in data["subtypes"].items()
            },
        )

    def family_of(self, code: str) -> Family | None:
        return self.families.get(int(code[:4]))

    def can_be_origin(self, organ: str, family: Family | None) -> bool:
        return organ in family.organs if family and family.organs else organ not in self.reached

    def origin_of(self, code: str) -> str | None:
        """Returns the organ that a morphology implies, as hepatocellular carcinoma does the liver."""
        family = self.family_of(code)
        if family and len(family.organs) == 1:
            return family.organs[0]
        return self.origins.get(int(code[:4]))

    def precedes(self, cue: str, entity: Entity, lower: str) -> bool:
        return self.cues[cue].search(lower, max(0, entity.start - REACH), entity.start) is not None

    def is_in_name(self, cue: str, entity: Entity, lower: str) -> bool:
        return self.cues[cue].search(lower, entity.start, entity.end) is not None

    def is_narrower(self, code: str, other: str) -> bool:
        """Returns whether `code` says more of a tumour that `other` also describes."""
        return any(first <= int(code[:4]) <= last for first, last in self.narrower.get(other[:4], ()))


def _family(stored: Mapping[str, Any]) -> Family:
    return Family(
        organs=tuple(listed(stored.get("organs", ""))),
        apart=stored.get("apart", False),
        graded_in_words=stored.get("graded_in_words", False),
    )


def _by_morphology(holders: Iterable[tuple[_Holder, Ranges]]) -> dict[int, _Holder]:
    """Returns the first holder of each morphology."""
    held: dict[int, _Holder] = {}
    for holder, ranges in holders:
        held = {code: holder for first, last in ranges for code in range(first, last + 1)} | held
    return held
