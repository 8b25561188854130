"""Cuts a note into tokens. An entity is one token, and so is `4.2 ng/mL` or `every 3 weeks`."""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.lexicon import Lexicon, Reading
from notesieve.consumer.annotators.attributes.senses import BLANK_LINE, LINE_END, Sense, Senses
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.results import Entity

Span = tuple[int, int]

_PAIR = re.compile(r"[\d.]+/[\d.]+")  # which is two values after "BUN/Cr"
# The L of "3.1 L" is a flag, unless the test measures a volume.
_FLAGGED = re.compile(r".*\d l")
_IN_LITRES = re.compile(r"fev|vc|tlc|vol|output|uop|ebl|pvr|residual|loss")
_FLAG_LOW = Sense("l", "h", (("result", "low"),))
_ODD_SPACE = re.compile(r"[\u00a0\u2000-\u200b\u202f]")
_STOP_BEFORE_CAPITAL, _STOP_BEFORE_SMALL = re.compile(r"\. [A-Z]"), re.compile(r"\. [a-z]")
_RUNS_ON = re.compile(r" (?:FOR|AND|AS|OF|OR|RECEPTORS?)\b")
_BLANK = re.compile(r"(?<!_)___(?!_)")
_LONGEST = 120  # what is read of a token or a name
_PADDING = 4


class Tokens(NamedTuple):
    """Holds a note's tokens, as columns. Line ends pad both ends, so that every token has neighbours."""

    spans: Sequence[Span]
    words: Sequence[str]
    symbols: str
    readings: Sequence[tuple[Reading, ...]]
    of_entity: Sequence[int]  # each entity's token


class Tokenizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._scanner = lexicon.scanner
        self._senses = Senses(lexicon)

    def tokens(self, document: Document, entities: Sequence[Entity]) -> Tokens:
        lower = plain_spaces(document.lower)
        if "_x_" in lower:  # a form that is ticked this way leaves its other options after a blank
            lower = _BLANK.sub("[ ]", lower)
        spans = [(0, 0)] * _PADDING
        senses = [LINE_END] * _PADDING
        of_entity = []
        done = 0
        is_cased = _is_cased(document.text)
        scan, sense_of = self._scanner.finditer, self._senses.of_token
        for entity in (*entities, None):
            end = entity.start if entity else len(lower)
            before = senses[-3:] if senses[-1].symbol in "BX" else None
            for found in scan(lower, done, end):
                kind = found.lastgroup or ""
                span, sense = found.span(kind), sense_of(kind, found[kind][:_LONGEST])
                if before and kind == "quantity" and (parts := self._in_parts(found[kind], span, before)):
                    spans += parts.keys()
                    senses += parts.values()
                elif sense.symbol not in ".\n" or not _is_stray(document.text, span, sense, senses[-1], is_cased, end):
                    spans.append(span)
                    senses.append(sense)
            if entity:
                of_entity.append(len(spans))
                spans.append((entity.start, entity.end))
                senses.append(self._senses.of_name(lower[end : entity.end][:_LONGEST], entity.label))
                done = max(done, entity.end)
        spans += [(len(lower), len(lower))] * _PADDING
        senses += [LINE_END] * _PADDING
        words, symbols, readings = zip(*senses, strict=True)
        return Tokens(spans, words, "".join(symbols), readings, of_entity)

    def _in_parts(self, quantity: str, span: Span, before: Sequence[Sense]) -> dict[Span, Sense]:
        """Returns the tokens of what only looks like one quantity.

        `before` is a test's name, after two other tokens.
        """
        first, last = span
        sense_of = partial(self._senses.of_token, "quantity")
        if _FLAGGED.fullmatch(quantity) and not _IN_LITRES.search(before[-1].word):
            return {(first, last - 2): sense_of(quantity[:-2]), (last - 1, last): _FLAG_LOW}
        if _PAIR.fullmatch(quantity) and before[-2].word == "/" and before[-3].symbol in "BX":
            left, _, right = quantity.partition("/")
            slash = first + len(left)
            return {(first, slash): sense_of(left), (slash, slash + 1): before[-2], (slash + 1, last): sense_of(right)}
        return {}


def plain_spaces(text: str) -> str:
    """Returns the text with its thin and no-break spaces made plain, every character still in its place."""
    return text if text.isascii() else _ODD_SPACE.sub(" ", text)


def _is_cased(text: str) -> bool:
    """Returns whether the writer opens sentences with capitals."""
    return len(_STOP_BEFORE_CAPITAL.findall(text)) > len(_STOP_BEFORE_SMALL.findall(text)) / 2


def _is_stray(text: str, span: Span, sense: Sense, previous: Sense, is_cased: bool, next_entity: int) -> bool:
    """Returns whether a full stop or a line end only marks the margin of a scanned or wrapped page."""
    start, end = span
    if sense is BLANK_LINE:
        return False
    if previous.symbol in "k&," or previous.word == "the":
        return True
    if sense is LINE_END:
        return False
    if _RUNS_ON.match(text, end):
        return True
    is_bare_dash = previous.symbol == "-" and text[start - 2 : start - 1] in (" ", "-")
    # Many names open with a small letter: p53, metFORMIN.
    return is_bare_dash or (
        is_cased and text[end + 1 : end + 2].islower() and text[end] == " " and end + 1 < next_entity
    )
