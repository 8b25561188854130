"""Follows a site's own rules. Where one applies it decides, whatever the weights say."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from notesieve.consumer.annotators.assertion.cues import Cues
from notesieve.consumer.annotators.layout import Sentence
from notesieve.consumer.annotators.rules import SiteRule
from notesieve.consumer.annotators.words import folded
from notesieve.shared.events import Assertion

REACH = 300  # characters between a phrase and an entity


class _Hit(NamedTuple):
    start: int
    end: int
    phrase: str


class Overrides:
    def __init__(self, rules: Sequence[SiteRule], cues: Cues) -> None:
        self._before: dict[str, list[SiteRule]] = {}
        self._after: dict[str, list[SiteRule]] = {}
        for rule in rules:
            for side, phrases in ((self._before, rule.before), (self._after, rule.after)):
                for phrase in phrases:
                    side.setdefault(_spaced(folded(phrase)), []).append(rule)
        self._of_sections = [rule for rule in rules if not (rule.before or rule.after)]
        self._turns = {cue for cue, kind in cues.kinds.items() if kind == "turn"}
        longest_first = sorted({*self._before, *self._after, *self._turns}, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_pattern_of, longest_first)))

    def decide(self, lower: str, sentence: Sentence) -> Iterator[Assertion | None]:
        """Yields, for each span, what the nearest phrase in its clause says, or else what its section says."""
        text = f"{sentence.lead} {lower[sentence.start : sentence.end]}"
        shift = sentence.start - len(sentence.lead) - 1
        hits = [_Hit(hit.start() + shift, hit.end() + shift, _spaced(hit[0])) for hit in self._pattern.finditer(text)]
        starts = [hit.start for hit in hits]
        for start, end, label in sentence.spans:
            split = bisect_right(starts, start)
            # A span may take in the phrase at its edge, but a phrase that is the whole span says nothing of it.
            before = ((start - hits[at].end, hits[at]) for at in range(split - 1, -1, -1) if hits[at].end < end)
            after = ((hits[at].start - end, hits[at]) for at in range(split, len(hits)) if hits[at].end >= end)
            found = [*self._in_clause(before, self._before), *self._in_clause(after, self._after)]
            nearest_first = [rule for _, rule in sorted(found, key=lambda pair: pair[0])]
            applying = (rule for rule in nearest_first + self._of_sections if _applies(rule, label, sentence.section))
            yield next((rule.assertion for rule in applying), None)

    def _in_clause(
        self, hits: Iterable[tuple[int, _Hit]], side: dict[str, list[SiteRule]]
    ) -> Iterator[tuple[int, SiteRule]]:
        for distance, hit in hits:
            if distance > REACH or (hit.phrase in self._turns and hit.phrase not in side):
                return
            for rule in side.get(hit.phrase, ()):
                yield distance, rule


def _applies(rule: SiteRule, label: str, section: str | None) -> bool:
    if rule.labels and label.lower() not in map(str.lower, rule.labels):
        return False
    return not rule.sections or section in rule.sections


def _spaced(phrase: str) -> str:
    return " ".join(phrase.split())


def _pattern_of(phrase: str) -> str:
    """Matches whole words only, across any white space."""
    opening = r"\b" if phrase[0].isalnum() else ""
    closing = r"\b" if phrase[-1].isalnum() else ""
    return opening + r"\s+".join(map(re.escape, phrase.split())) + closing
