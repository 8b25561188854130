"""Pairs each entity with the candidates near it."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.features import (
    Subject,
    of_own_name,
    of_pair,
    of_place,
    of_result,
    of_rival,
)
from notesieve.consumer.annotators.attributes.forms import legends, lists, unticked
from notesieve.consumer.annotators.attributes.senses import LINE, NO_CELLS
from notesieve.consumer.annotators.attributes.status import status_evidence
from notesieve.consumer.annotators.attributes.tokens import Tokens
from notesieve.consumer.results import Entity


class Reach(NamedTuple):
    """Says how much may lie between an entity and a candidate on one side. These bounds keep the time linear."""

    candidates: int  # this one included
    tokens: int
    breaks: int  # line ends and full stops
    peers: int  # entities of the same type, apart from those in its own list


_RESULT = Reach(3, 14, 1, 1), Reach(4, 24, 2, 0)
_VALUE = Reach(1, 4, 0, 0), Reach(5, 24, 2, 0)
_DOSE = Reach(1, 4, 0, 0), Reach(3, 20, 1, 0)
_SIDE = Reach(2, 30, 1, 2), Reach(1, 14, 0, 1)
# A tumour also takes its site and its side from the specimen line that it stands under.
_OF_TUMOUR = {
    "laterality": (Reach(2, 120, 12, 8), Reach(1, 14, 0, 1)),
    "site": (Reach(3, 120, 12, 8), Reach(3, 20, 1, 1)),
}
# For each type of entity: its attributes, each with its reach before the entity and after it.
_SEARCHES = {
    "biomarker": {"result": _RESULT, "value": _VALUE, "variant": (Reach(2, 8, 0, 0), Reach(3, 20, 2, 0))},
    "test": {"result": _RESULT, "value": _VALUE},
    "medication": {
        "dose": _DOSE,
        "route": (Reach(1, 12, 0, 2), Reach(2, 20, 1, 1)),
        "frequency": (Reach(1, 6, 0, 0), Reach(2, 24, 1, 1)),
    },
    "treatment": {"dose": _DOSE},
    "histology": _OF_TUMOUR,
    "tumor": _OF_TUMOUR,
    "surgery": {"laterality": _SIDE},
    "problem": {"laterality": _SIDE},
}
_PLACES = ("laterality", "site")


class Link(NamedTuple):
    """This is the claim that a token states an attribute of an entity."""

    name: str
    value: str
    token: int
    features: list[str]


class Links:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._lists = lists(tokens)
        self._candidates: dict[str, list[int]] = defaultdict(list)  # by name, in order
        self._mentions: Counter[str] = Counter()  # of each value
        self.unstated = unticked(tokens) | legends(tokens)  # printed, but not said of the patient
        for at in compress(count(), tokens.readings):
            if at not in self.unstated:
                for name, value in tokens.readings[at]:
                    if self._candidates[name][-1:] != [at] and _is_candidate(tokens, at, name):
                        self._candidates[name].append(at)
                    self._mentions[value] += 1

    def of(self, entity: Entity, at: int) -> list[Link]:
        """Returns the links that the entity, whose token is `at`, could have."""
        tokens = self._tokens
        first, last = self._lists.get(at) or (at, at)
        subject = Subject(entity, at, first, last)
        links = self._of_status(subject) if entity.label in ("medication", "treatment") else []
        for name, (reach_before, reach_after) in _SEARCHES.get(entity.label, {}).items():
            own = self._in_own_name(at, name) if tokens.readings[at] and at not in self.unstated else []
            links += own
            if not (candidates := self._candidates.get(name)):
                continue
            start, end = bisect_left(candidates, first), bisect_right(candidates, last)
            before = candidates[max(0, start - reach_before.candidates) : start][::-1]
            before = before and self._within(at, first, before, reach_before)
            after = candidates[end : end + reach_after.candidates]
            after = after and self._within(at, last, after, reach_after)
            if before:
                links += self._on_side(subject, name, before, "own" if own else of_rival(tokens, last, after))
            if after:
                links += self._on_side(subject, name, after, "own" if own else of_rival(tokens, first, before))
        return links

    def _of_status(self, subject: Subject) -> list[Link]:
        """A status needs no word of its own. Without one, its link points at the entity."""
        values = ["past"] if subject.entity.assertion == "present" else []
        if subject.entity.label == "medication" and (
            self._mentions["allergy"] or subject.entity.section == "allergies"
        ):
            values.append("allergy")
        if not values:
            return []
        features, cues = status_evidence(self._tokens, subject)
        cue_of = {reading: token for token in reversed(cues) for reading in self._tokens.readings[token]}
        return [Link("status", value, cue_of.get(("status", value), subject.at), features) for value in values]

    def _in_own_name(self, at: int, name: str) -> list[Link]:
        links = []
        for read, value in self._tokens.readings[at]:
            if read == name:
                features = of_own_name(self._tokens, at, value)
                if name in _PLACES:
                    features += of_place(self._tokens, at, at, self._mentions[value])
                links.append(Link(name, value, at, features))
        return links

    def _within(self, at: int, edge: int, nearest_first: list[int], reach: Reach) -> list[int]:
        symbols = self._tokens.symbols
        for rank, token in enumerate(nearest_first):
            if abs(token - edge) > reach.tokens:
                return nearest_first[:rank]
            between = symbols[edge + 1 : token] if edge < token else symbols[token + 1 : edge]
            if between.count(symbols[at]) > reach.peers or between.count(LINE) + between.count(".") > reach.breaks:
                return nearest_first[:rank]
        return nearest_first

    def _on_side(self, subject: Subject, name: str, side: list[int], rival: str) -> Iterator[Link]:
        tokens = self._tokens
        for rank, token in enumerate(side):
            for read, value in tokens.readings[token]:
                if read == name:
                    features = of_pair(tokens, subject, token, value, rank, rival)
                    if name == "result":
                        features += of_result(tokens, subject, token, value)
                    elif name in _PLACES:
                        features += of_place(tokens, subject.at, token, self._mentions[value])
                    yield Link(name, value, token, features)


def _is_candidate(tokens: Tokens, at: int, name: str) -> bool:
    """Returns whether a token can speak of other entities. A sign or a letter must stand where a result's would."""
    word = tokens.words[at]
    if tokens.symbols[at].isupper():
        return name in _PLACES
    if name != "result":
        return True
    if tokens.readings[at][0] == ("result", "positive") and _follows_no_cells(tokens, at):
        return False
    if word in ("-", "–"):
        before, after = tokens.spans[at - 1], tokens.spans[at + 1]
        ends_a_clause = tokens.symbols[at + 1] in "\n\t,;./)&"
        start, end = tokens.spans[at]
        return tokens.symbols[at - 1] in "BX:\t(" and (ends_a_clause or (before[1] == start and end < after[0]))
    if word == "m":
        return tokens.symbols[at - 1] == "B"
    return word not in ("a", "*") or tokens.symbols[at - 1] in "nbq%vds(\to"


def _follows_no_cells(tokens: Tokens, at: int) -> bool:
    """Returns whether the token ends a phrase such as "0% positive" or "<1% of cells staining"."""
    start = at - 1
    while start > at - 4 and tokens.symbols[start] in "wk_oe":
        start -= 1
    return tokens.words[start] in (NO_CELLS, "0")
