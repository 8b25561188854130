"""Describes a drug or a treatment to the linker, which decides whether it is past, an allergy, or neither."""

import re

from notesieve.consumer.annotators.attributes.features import HOLDS, Subject
from notesieve.consumer.annotators.attributes.senses import LINE
from notesieve.consumer.annotators.attributes.tokens import Tokens

_REACH = 16  # tokens to each side
_HEADING_REACH = 120
_CLAUSE = re.compile(r"[^.;\n]*")
_OTHER_ORDERS = re.compile(r"[MRdrfn,/&+_]*")
_EVENT = re.compile(r"[cpxtu]")


def status_evidence(tokens: Tokens, subject: Subject) -> tuple[list[str], list[int]]:
    """Returns the entity's features, and the words of time in its clause, nearest first."""
    entity, at, first, last = subject
    words, symbols = tokens.words, tokens.symbols
    label = symbols[at]
    features = [f"label {label}", f"name {words[at]}", f"section {entity.section}", f"assertion {entity.assertion}"]
    cues: list[int] = []
    for side, step, near, shape in (
        ("<", -1, first, symbols[max(0, first - _REACH) : first][::-1]),
        (">", 1, last, symbols[last + 1 : last + 1 + _REACH]),
    ):
        clause = shape[: _length_of(_CLAUSE, shape)]
        listed = _length_of(_OTHER_ORDERS, clause)
        edge = near + step * (listed + 1)
        features += [
            f"{side} next {words[at + step]}",
            f"{side} edge {words[edge]}",
            f"{side} edge {words[edge]} {words[edge + step]}",
            f"{side} edge {shape[listed : listed + 2]} {label}",
            *[f"{side} near {word}" for word in words[edge : edge + step * min(4, len(clause) - listed) : step]],
            *[f"{side} clause {word}" for word in words[near + step : near + step * (len(clause) + 1) : step]],
            *map(HOLDS[side], set(clause)),
        ]
        for rank, event in enumerate(_EVENT.finditer(clause)):
            token = near + step * event.end()
            crossed = "".join(sorted(set(clause[listed : event.start()]) & set("MRUP,:()")))
            features += [f"{side} event {words[token]}", f"{side} event {min(rank, 2)} {event[0]} over {crossed}"]
            if rank == 0:
                features.append(f"{side} first event {words[token]} {bool(crossed)}")
            cues.append(token)
    return features + _features_of_layout(tokens, first), sorted(cues, key=lambda token: abs(token - at))


def _features_of_layout(tokens: Tokens, at: int) -> list[str]:
    """Returns the start of the entity's line, and the words of the field or the heading that it stands under."""
    _, words, symbols, _, _ = tokens
    earliest = max(0, at - _HEADING_REACH)
    line = symbols.rfind(LINE, earliest, at) + 1 or earliest
    features = [f"line opens {symbols[line : min(at, line + 2)]}", f"line opens {words[line]}"]
    if (colon := symbols.rfind(":", line, at)) > 0:
        ended = "." in symbols[colon:at]
        field = range(max(line, colon - 3), colon)
        return (
            features
            + [f"field {words[each]} {ended}" for each in field]
            + [f"field {symbols[each]} {ended}" for each in field]
        )
    end = line - 1
    while end > earliest and words[end] == LINE:
        start = symbols.rfind(LINE, earliest, end) + 1 or earliest
        above = symbols[start:end]
        if not any(map(str.isupper, above)) or above.endswith(":"):
            heading = range(start, min(end, start + 6))
            return (
                features
                + [f"heading {words[each]}" for each in heading]
                + [f"heading {each}" for each in set(above[:6])]
            )
        end = start - 1
    return features


def _length_of(pattern: re.Pattern[str], shape: str) -> int:
    found = pattern.match(shape)
    return found.end() if found else 0
