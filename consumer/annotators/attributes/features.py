"""Describes an entity and a candidate to the linker. senses.py has the key to the symbols."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import add
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.senses import LINE
from notesieve.consumer.annotators.attributes.tokens import Tokens
from notesieve.consumer.results import Entity

_WORDS = re.compile(r"[wk_]*w[wk_]*")
_NUMBERS = str.maketrans("bgq%vs", "nnnnnn", "_")
_PARTING = re.compile(r"[A-Z.;\n^]")
_CLAUSE_ENDS = ".;\n^BX"
_SECOND_NAMES = frozenset({"(B)", "(X)", "(M)", "(R)", "(w)", "(B", "(X", "(M", "(R", ")"})
_NEIGHBOURS = re.compile(r"[A-Z]")
_LONGEST_SHAPE = 7
_MOST_WORDS = 8
_MOST_PAIRS = 11
# Half of all features are these few, so each is spelt once.
HOLDS = {side: cache(f"{side} holds {{}}".format) for side in "<>"}


class Subject(NamedTuple):
    """This is an entity among the tokens. One that stands in a list is read from the list's ends."""

    entity: Entity
    at: int
    first: int
    last: int


def of_own_name(tokens: Tokens, at: int, value: str) -> list[str]:
    """Describes a value that is inside the entity's name, as in `MSI-H` or `lung cancer`."""
    label = tokens.symbols[at]
    return [f"own {value}", f"own {label}", f"own {tokens.words[at]}", f"own {label} {value}"]


def of_pair(tokens: Tokens, subject: Subject, token: int, value: str, rank: int, rival: str) -> list[str]:
    """`rank` counts the nearer candidates on this side."""
    entity, at, first, last = subject
    _, words, symbols, _, _ = tokens
    side, step, near, far = (">", 1, last, first) if token > at else ("<", -1, first, last)
    label, word, symbol = symbols[at], words[token], symbols[token]
    place = _place(symbols, at, near, far)
    path, crossing, path_features = _path(side, label, place, symbols[near + step : token : step])
    behind, beyond = symbols[far - step], symbols[token + step]
    features = [
        *path_features,
        f"{side} label {label} {symbol}",
        f"{side} word {word}",
        f"{side} word {word} {crossing}",
        f"{side} word {word} path {path}",
        f"word {word} label {label}",
        f"name {words[at]} {value or symbol}",
        f"assertion {entity.assertion} {value}",
        f"{side} path {path} symbol {symbol}",
        f"{side} path {path} behind {behind}",
        f"{side} path {path} beyond {beyond}",
        f"{side} rank {rank} {crossing}",
        f"{side} rival {rival} {crossing}",
        f"{side} behind {behind}{symbols[far - 2 * step]} {crossing}",
        f"{side} beyond {symbol}{beyond}{symbols[token + 2 * step]}",
        f"{side} around {symbols[token - 1 : token + 2]}",
        f"{side} before name {words[first - 1]} {value}",
        f"{side} after name {words[last + 1]} {value}",
        f"{side} before word {words[token - 1]}",
        f"{side} after word {words[token + 1]}",
        f"word {word} then {symbols[token + 1]}",
    ]
    if abs(token - near) <= _MOST_WORDS:
        features += [f"{side} over {between}" for between in words[near + step : token : step]]
    return features


def of_result(tokens: Tokens, subject: Subject, token: int, value: str) -> list[str]:
    """Returns what else the clause says: a denial, a delay or a verdict can overrule a word such as "mutation"."""
    _, words, symbols, readings, _ = tokens
    start, end = min(subject.first, token), max(subject.last, token)
    kind = f"{'>' if token > subject.at else '<'} {symbols[token]} {value}"
    features = []
    for where, first, step in (("before", start - 1, -1), ("after", end + 1, 1)):
        for at in range(first, first + step * _MOST_WORDS, step):
            if symbols[at] in _CLAUSE_ENDS:
                break
            if symbols[at] in "o!yz":
                features.append(f"{kind} {where} {readings[at][0][1] if readings[at] else symbols[at]}")
                break
    between = range(subject.last + 1, token) if token > subject.at else range(token + 1, subject.first)
    features += [f"{kind} over {readings[at][0][1]}" for at in between if symbols[at] in "o!" and readings[at]]
    features.append(f"{kind} of {words[token + 1]} {symbols[token + 2] if symbols[token + 1] == 'k' else ''}")
    return features


def of_place(tokens: Tokens, at: int, token: int, mentions: int) -> list[str]:
    """Describes a site or a side, whose value the note has `mentions` times."""
    _, words, symbols, readings, _ = tokens
    has_own = "site" in dict(readings[at])
    return [
        f"mentions {min(mentions, 4)}",
        f"name {words[at]} {token == at}",
        f"head {words[at].rpartition(' ')[2]}",
        f"has site {has_own} {token == at}",
        f"metastasis {'met' in words[at] or 'met' in words[at - 1]} {token > at} {symbols[token]}",
        f"opens a field {':' in symbols[token : token + 8].partition(LINE)[0]} {token > at}",
    ]


def of_rival(tokens: Tokens, edge: int, candidates: Sequence[int]) -> str:
    """Describes the nearest candidate on one side of an entity, for the links on its other side."""
    if not candidates:
        return "none"
    candidate = candidates[0]
    between = tokens.symbols[min(edge, candidate) + 1 : max(edge, candidate)]
    return "parted" if _PARTING.search(between) else _distance(len(between) + 1) + tokens.symbols[candidate]


def _place(symbols: str, at: int, near: int, far: int) -> str:
    """Returns where an entity stands in its list, whose end `near` faces the candidate."""
    if near == at:
        return "alone" if near == far else "edge"
    if abs(near - at) < 4 and symbols[min(at, near) + 1 : max(at, near) + 1] in _SECOND_NAMES:
        return "alone"
    return "in" + symbols[near - 1 if near > at else near + 1]


def _distance(tokens: int) -> str:
    return str(tokens) if tokens < 4 else "4-6" if tokens < 7 else "7-12" if tokens < 13 else "far"


@lru_cache(8192)
def _path(side: str, label: str, place: str, between: str) -> tuple[str, str, Sequence[str]]:
    """Returns the shape of what lies between an entity and a candidate, what it crosses, and its features."""
    shape = _WORDS.sub("w", between.translate(_NUMBERS))
    path = shape if len(shape) <= _LONGEST_SHAPE else "long"
    breaks = min(between.count(LINE) + between.count("."), 3)
    neighbour = "peer" if label in shape else "other" if _NEIGHBOURS.search(shape) else ""
    crossing = f"{breaks}{neighbour}"
    opening = shape[:_MOST_PAIRS]
    features = [
        f"{side} path {path}",
        f"{side} path {path} {label} {place}",
        f"{side} place {place}",
        f"{side} crosses {crossing} {label}",
        f"{side} distance {_distance(len(shape))} {breaks}",
        f"{side} opens {shape[:2]}",
        f"{side} closes {shape[-2:]}",
        f"{side} closes {shape[-3:]}",
        *map(HOLDS[side], {*shape, *map(add, opening, shape[1:])}),
    ]
    return path, crossing, features
