"""Reads rules.toml: what the summary knows of tumours and of notes."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from notesieve.consumer.annotators.words import listed
from notesieve.consumer.results import Entity

RULES = Path(__file__).with_suffix(".toml")
REACH = 60  # how many characters from an entity a cue may be

Ranges = Sequence[Sequence[int]]  # of ICD-O-3 morphologies, each with its first and its last


@dataclass(frozen=True, eq=False)
class Family:
    """Morphologies that can name one tumour."""

    codes: Ranges
    organs: tuple[str, ...]  # empty if it can arise anywhere
    apart: bool
    graded_in_words: bool


@dataclass(frozen=True)
class TumourRules:
    sections: Mapping[str | None, float]
    cues: Mapping[str, re.Pattern[str]]
    reached: frozenset[str]
    unpaired: frozenset[str]
    origins: Mapping[str, Ranges]
    families: Sequence[Family]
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
            origins=data["origins"],
            families=[
                Family(
                    codes=each["codes"],
                    organs=tuple(listed(each["organs"])) if "organs" in each else (),
                    apart=each.get("apart", False),
                    graded_in_words=each.get("graded_in_words", False),
                )
                for each in data["families"].values()
            ],
            narrower=data["narrower"],
            subtypes={
                broad: {code: re.compile(rf"(?<![a-z-])(?:{words})") for code, words in subtypes.items()}
                for broad, subtypes in data["subtypes"].items()
            },
        )

    def family_of(self, code: str) -> Family | None:
        return next((family for family in self.families if _holds(family.codes, code)), None)

    def can_be_origin(self, organ: str, family: Family | None) -> bool:
        return organ in family.organs if family and family.organs else organ not in self.reached

    def origin_of(self, code: str) -> str | None:
        """The organ that a morphology implies, as hepatocellular carcinoma does the liver."""
        family = self.family_of(code)
        if family and len(family.organs) == 1:
            return family.organs[0]
        return next((organ for organ, codes in self.origins.items() if _holds(codes, code)), None)

    def precedes(self, cue: str, entity: Entity, lower: str) -> bool:
        return self.cues[cue].search(lower, max(0, entity.start - REACH), entity.start) is not None

    def is_in_name(self, cue: str, entity: Entity, lower: str) -> bool:
        return self.cues[cue].search(lower, entity.start, entity.end) is not None

    def is_narrower(self, code: str, other: str) -> bool:
        """Whether `code` says more of a tumour that `other` also describes."""
        return _holds(self.narrower.get(other[:4], ()), code)


def _holds(ranges: Ranges, code: str) -> bool:
    return any(first <= int(code[:4]) <= last for first, last in ranges)
