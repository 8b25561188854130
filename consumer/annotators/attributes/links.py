"""Pairs each entity with the candidates near it, and describes each pair to the linker."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Set
from functools import lru_cache
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.status import status_evidence
from notesieve.consumer.annotators.attributes.tokens import LINE, Tokens
from notesieve.consumer.results import Entity


class Reach(NamedTuple):
    """How far to one side of an entity a candidate is looked for. These bounds keep the time linear."""

    candidates: int
    tokens: int
    breaks: int  # line ends and full stops


class Search(NamedTuple):
    labels: tuple[str, ...]
    before: Reach
    after: Reach


_ASSAYS, _THERAPIES, _TUMOURS = ("biomarker", "test"), ("medication", "treatment"), ("histology", "tumor")
SEARCHES = {
    "result": Search(_ASSAYS, Reach(2, 60, 1), Reach(3, 60, 2)),
    "value": Search(_ASSAYS, Reach(1, 5, 0), Reach(5, 24, 2)),
    "variant": Search(("biomarker",), Reach(2, 8, 0), Reach(3, 20, 2)),
    "dose": Search(_THERAPIES, Reach(1, 6, 0), Reach(3, 20, 1)),
    "route": Search(("medication",), Reach(1, 12, 1), Reach(2, 20, 1)),
    "frequency": Search(("medication",), Reach(1, 6, 0), Reach(2, 24, 1)),
    "laterality": Search((*_TUMOURS, "surgery", "problem"), Reach(2, 30, 1), Reach(1, 14, 0)),
    "site": Search(_TUMOURS, Reach(4, 120, 12), Reach(3, 20, 1)),
}
# A tumour also takes its side from the specimen line that it stands under.
_UNDER_SPECIMEN = SEARCHES["laterality"]._replace(before=Reach(2, 120, 12))
_SEARCHES_OF = {
    label: {name: search for name, search in SEARCHES.items() if label in search.labels}
    for search in SEARCHES.values()
    for label in search.labels
}
for _label in _TUMOURS:
    _SEARCHES_OF[_label]["laterality"] = _UNDER_SPECIMEN

_LIST = re.compile(r"([A-Z])(?:[,/&+]{0,2}\1)+")
_WORDS = re.compile(r"[wk_]*w[wk_]*")
_NUMBERS = str.maketrans("bgq%vs", "nnnnnn", "_")
_NEIGHBOURS = re.compile(r"[A-Z]")
_LONGEST_SHAPE = 7
_MOST_WORDS = 8


class Link(NamedTuple):
    """The claim that a token states an attribute of an entity."""

    name: str
    value: str
    token: int
    features: list[str]


class Links:
    def __init__(self, tokens: Tokens, passed_over: Set[int]) -> None:
        self._tokens = tokens
        self._candidates: dict[str, list[int]] = defaultdict(list)  # by name, in order
        self._mentions: Counter[str] = Counter()  # of each side and site
        for at, readings in enumerate(tokens.readings):
            if readings and at not in passed_over:
                for name, value in readings:
                    if self._candidates[name][-1:] != [at] and _can_state(tokens, at, name):
                        self._candidates[name].append(at)
                    self._mentions[value] += 1

    def of(self, entity: Entity, at: int) -> Iterator[Link]:
        """The links that the entity, whose token is `at`, could have."""
        if entity.label in _THERAPIES and entity.assertion == "present":
            yield from self._of_status(entity, at)
        for name, search in _SEARCHES_OF.get(entity.label, {}).items():
            candidates = self._candidates[name]
            first = bisect_left(candidates, at)
            own = candidates[first : first + 1] == [at]
            before = self._within(at, candidates[max(0, first - search.before.candidates) : first][::-1], search.before)
            after = self._within(at, candidates[first + own : first + own + search.after.candidates], search.after)
            for side, rivals in (([at] * own, []), (before, after), (after, before)):
                rival = "own" if own else _distance(abs(rivals[0] - at)) if rivals else "none"
                for rank, token in enumerate(side):
                    for read, value in self._tokens.readings[token]:
                        if read == name:
                            features = self._features(entity, at, token, value, rank, rival)
                            if name in ("site", "laterality"):
                                features += self._features_of_place(at, token, value)
                            yield Link(name, value, token, features)

    def _of_status(self, entity: Entity, at: int) -> Iterator[Link]:
        """A status needs no word of its own. Without one, its link points at the entity."""
        features, cues = status_evidence(self._tokens, entity, at)
        for value in ("past", "allergy") if entity.label == "medication" else ("past",):
            cue = next((token for token in cues if ("status", value) in self._tokens.readings[token]), at)
            yield Link("status", value, cue, features)

    def _within(self, at: int, nearest_first: list[int], reach: Reach) -> list[int]:
        symbols = self._tokens.symbols
        for rank, token in enumerate(nearest_first):
            start, end = (at, token) if at < token else (token, at)
            if (
                end - start > reach.tokens
                or symbols.count(LINE, start, end) + symbols.count(".", start, end) > reach.breaks
            ):
                return nearest_first[:rank]
        return nearest_first

    def _features(self, entity: Entity, at: int, token: int, value: str, rank: int, rival: str) -> list[str]:
        """`rank` counts the nearer candidates on this side, and `rival` says how near the other side's first is."""
        _, words, symbols, _, _ = self._tokens
        label, name, word, symbol = symbols[at], words[at], words[token], symbols[token]
        if token == at:
            return [f"own {value}", f"own {label}", f"own {name}", f"own {label} {value}", f"own by {symbols[at - 1]}"]
        side, step = (">", 1) if token > at else ("<", -1)
        path, crossing, path_features = _path(side, label, symbols[at + step : token : step])
        behind, beyond = symbols[at - step], symbols[token + step]
        features = [
            *path_features,
            f"{side} label {label} {symbol}",
            f"{side} word {word}",
            f"{side} word {word} {crossing}",
            f"{side} word {word} path {path}",
            f"word {word} label {label}",
            f"name {name} {value or symbol}",
            f"assertion {entity.assertion} {value}",
            f"{side} path {path} symbol {symbol}",
            f"{side} path {path} behind {behind}",
            f"{side} path {path} beyond {beyond}",
            f"{side} rank {rank} {crossing}",
            f"{side} rival {rival} {crossing}",
            f"{side} behind {behind}{symbols[at - 2 * step]} {crossing}",
            f"{side} beyond {symbol}{beyond}{symbols[token + 2 * step]}",
            f"{side} around {symbols[token - 1 : token + 2]}",
            f"{side} before name {words[at - 1]} {value}",
            f"{side} after name {words[at + 1]} {value}",
            f"{side} before word {words[token - 1]}",
            f"{side} after word {words[token + 1]}",
            f"word {word} then {symbols[token + 1]}",
            f"{side} negated {'!' in symbols[max(0, min(at, token) - 4) : max(at, token)]} {value}",
        ]
        if abs(token - at) <= _MOST_WORDS:
            features += [f"{side} over {between}" for between in words[at + step : token : step]]
        return features

    def _features_of_place(self, at: int, token: int, value: str) -> list[str]:
        _, words, symbols, readings, _ = self._tokens
        has_own = any(name == "site" for name, _ in readings[at])
        return [
            f"mentions {min(self._mentions[value], 4)}",
            f"name {words[at]} {token == at}",
            f"head {words[at].rpartition(' ')[2]}",
            f"has site {has_own} {token == at}",
            f"metastasis {'met' in words[at] or 'met' in words[at - 1]} {token > at} {symbols[token]}",
            f"opens a field {':' in symbols[token : token + 8].partition(LINE)[0]} {token > at}",
        ]


def _can_state(tokens: Tokens, at: int, name: str) -> bool:
    """Whether a sign or a single letter stands where a result's would, and not as a bullet or an article."""
    word = tokens.words[at]
    if name != "result":
        return True
    if tokens.symbols[at].isupper():
        return tokens.symbols[at] in "BX"
    if word in ("-", "–"):
        before, after = tokens.spans[at - 1], tokens.spans[at + 1]
        ends_a_clause = tokens.symbols[at + 1] in "\n\t,;./)&"
        start, end = tokens.spans[at]
        return tokens.symbols[at - 1] in "BX:\t" and (ends_a_clause or (before[1] == start and end < after[0]))
    if word == "m":
        return tokens.symbols[at - 1] == "B"
    return word not in ("a", "*") or tokens.symbols[at - 1] in "nbq%vds(\to"


def _distance(tokens: int) -> str:
    return str(tokens) if tokens < 4 else "4-6" if tokens < 7 else "7-12" if tokens < 13 else "far"


@lru_cache(8192)
def _path(side: str, label: str, between: str) -> tuple[str, str, tuple[str, ...]]:
    """The shape of what lies between an entity and a candidate, the kind of thing it crosses, and its features."""
    shape = _WORDS.sub("w", _LIST.sub(r"\1", label + between.translate(_NUMBERS)))[1:]
    path = shape if len(shape) <= _LONGEST_SHAPE else "long"
    is_list = bool(_LIST.match(label + between))
    breaks = min(between.count(LINE) + between.count("."), 3)
    neighbour = "peer" if label in shape else "other" if _NEIGHBOURS.search(shape) else ""
    crossing = f"{breaks}{'list' if is_list else ''}{neighbour}"
    features = (
        f"{side} path {path}",
        f"{side} path {path} {label} {is_list}",
        f"{side} crosses {crossing} {label}",
        f"{side} distance {_distance(len(shape))} {breaks}",
        f"{side} opens {shape[:2]}",
        f"{side} closes {shape[-2:]}",
        f"{side} closes {shape[-3:]}",
        *(f"{side} holds {symbol}" for symbol in sorted(set(shape))),
        *(f"{side} holds {pair}" for pair in sorted({shape[at : at + 2] for at in range(min(len(shape), 12) - 1)})),
    )
    return path, crossing, features
