"""Describes a drug or a treatment to the linker, which decides whether it is past, an allergy, or neither."""

import re

from notesieve.consumer.annotators.attributes.tokens import LINE, Tokens
from notesieve.consumer.results import Entity

_CLAUSE = 16  # tokens to each side
_HEADING_REACH = 120
_REST_OF_LIST = re.compile(r"[MRdrfn,/&+_]*")
_CLAUSE_END = re.compile(r"[.;\n]|\Z")
_EVENT = re.compile(r"[ctu]")


def status_evidence(tokens: Tokens, entity: Entity, at: int) -> tuple[list[str], list[int]]:
    """The features of the entity, whose token is `at`, and the words of time in its clause, nearest first."""
    words, symbols = tokens.words, tokens.symbols
    features = [f"label {symbols[at]}", f"name {words[at]}", f"section {entity.section}"]
    cues: list[int] = []
    for side, step, shape in (
        ("<", -1, symbols[max(0, at - _CLAUSE) : at][::-1]),
        (">", 1, symbols[at + 1 : at + 1 + _CLAUSE]),
    ):
        clause = shape[: _end_of(_CLAUSE_END, shape)]
        listed = _length_of(_REST_OF_LIST, clause)
        edge = at + step * (listed + 1)
        features += [
            f"{side} next {words[at + step]}",
            f"{side} shape {shape[:3]}",
            f"{side} edge {words[edge]}",
            f"{side} edge {words[edge]} {words[edge + step]}",
            f"{side} edge {shape[listed : listed + 2]} {symbols[at]}",
            *(f"{side} near {words[edge + step * far]}" for far in range(min(4, len(clause) - listed))),
            *(f"{side} holds {symbol}" for symbol in set(clause)),
        ]
        for rank, event in enumerate(_EVENT.finditer(clause)):
            token = at + step * (event.start() + 1)
            crossed = "".join(sorted(set(clause[listed : event.start()]) & set("MRUP,:()")))
            features += [f"{side} event {words[token]}", f"{side} event {min(rank, 2)} {event[0]} over {crossed}"]
            if rank == 0:
                features.append(f"{side} first event {words[token]} {bool(crossed)}")
            cues.append(token)
    return features + _features_of_layout(tokens, at), sorted(cues, key=lambda token: abs(token - at))


def _features_of_layout(tokens: Tokens, at: int) -> list[str]:
    """The start of the entity's line, and the words of the field or the heading that it stands under."""
    _, words, symbols, _, _ = tokens
    earliest = max(0, at - _HEADING_REACH)
    line = symbols.rfind(LINE, earliest, at) + 1 or earliest
    features = [f"line opens {symbols[line : min(at, line + 2)]}", f"line opens {words[line]}"]
    if (colon := symbols.rfind(":", line, at)) > 0:
        ended = "." in symbols[colon:at]
        field = range(max(line, colon - 3), colon)
        return features + [f"field {words[each]} {ended}" for each in field] + [f"field {symbols[colon - 1]} {ended}"]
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


def _end_of(pattern: re.Pattern[str], shape: str) -> int:
    found = pattern.search(shape)
    return found.start() if found else len(shape)


def _length_of(pattern: re.Pattern[str], shape: str) -> int:
    found = pattern.match(shape)
    return found.end() if found else 0
