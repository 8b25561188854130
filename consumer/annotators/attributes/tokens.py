"""Cuts a note into tokens, and says which attributes each could state.

An entity is one token, and so is `4.2 ng/mL` or `every 3 weeks`. Each token has a symbol of one character, so that
the shape of a stretch of text is a short string: `ER/PR: negative (0%)` is `B/B:o(%)`.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.lexicon import Lexicon, Reading
from notesieve.consumer.annotators.attributes.quantities import read_quantity
from notesieve.consumer.results import Entity

AS_WRITTEN = ""  # the value of a reading that is the token's own text
LINE, CELL, TICKED, UNTICKED, WORD = "\n", "\t", "☒", "☐", "w"

LABELS = {"biomarker": "B", "test": "X", "medication": "M", "treatment": "R", "histology": "H", "tumor": "T"}
LABELS |= {"surgery": "U", "problem": "P", "grade": "G", "stage": "S"}
_OTHER_LABEL = "E"
_NAMES = {"result": "o", "route": "r", "laterality": "l", "site": "i", "status": "c"}
_ROLES = {
    "conjunction": "&",
    "link": "k",
    "filler": "_",
    "reference": "z",
    "awaited": "y",
    "ongoing": "u",
    "trend": ">",
}
_FORMS = {"number": "n", "bound": "b", "range": "g", "ratio": "q"}
# These are more often something else than what the lexicon offers, so each has a symbol that says less.
_AMBIGUOUS = {"a": "_", "it": WORD, "all": "_", "both": "_", "m": WORD, "b": WORD, "h": "h", "l": "h", "–": "-"}
_AMBIGUOUS |= dict.fromkeys(("no", "not", "without", "neither"), "!") | {mark: mark for mark in "+-*"}
_MARKS = frozenset(".,;:/()=?#")
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_DIGITS = re.compile(r"\d+")
# After any other test, the L of "3.1 L" is a flag.
_IN_LITRES = re.compile(r"fev|vc|tlc|vol|output|uop|ebl|pvr|residual|loss")
_ONLY_IN_NAMES = frozenset({"laterality", "site", "result", "route"})
_LONGEST_CACHED = 60


class Sense(NamedTuple):
    word: str  # stands for the token among a link's features
    symbol: str
    readings: tuple[Reading, ...] = ()


class Tokens(NamedTuple):
    """A note's tokens, as columns. Line ends pad both ends, so that every token has neighbours."""

    spans: Sequence[tuple[int, int]]
    words: Sequence[str]
    symbols: str
    readings: Sequence[tuple[Reading, ...]]
    of_entity: Sequence[int]  # each entity's token


PADDING = 4
_LINE_END = Sense(LINE, LINE)
_FLAG_LOW = Sense("l", "h", (("result", "low"),))


class Tokenizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._sense = lru_cache(8192)(self._read)
        self._sense_of_name = lru_cache(4096)(self._read_name)

    def tokens(self, lower: str, entities: Sequence[Entity]) -> Tokens:
        spans = [(0, 0)] * PADDING
        senses = [_LINE_END] * PADDING
        of_entity = []
        done, flagged = 0, False
        for entity in entities:
            self._scan(lower, done, entity.start, flagged, spans, senses)
            name = lower[entity.start : min(entity.end, entity.start + _LONGEST_CACHED)]
            of_entity.append(len(spans))
            spans.append((entity.start, entity.end))
            senses.append(self._sense_of_name(name, entity.label))
            done = max(done, entity.end)
            flagged = entity.label in ("test", "biomarker") and not _IN_LITRES.search(name)
        self._scan(lower, done, len(lower), flagged, spans, senses)
        spans += [(len(lower), len(lower))] * PADDING
        words, symbols, readings = zip(*senses, *[_LINE_END] * PADDING, strict=True)
        return Tokens(spans, words, "".join(symbols), readings, of_entity)

    def _scan(
        self, lower: str, start: int, end: int, flagged: bool, spans: list[tuple[int, int]], senses: list[Sense]
    ) -> None:
        """Adds the tokens of a stretch between entities to `spans` and `senses`."""
        # The scanner would try each of the spaces that end a stretch again, for every one before it.
        end = start + len(lower[start:end].rstrip(" ")) + lower.endswith("  ", start, end) * 2
        for found in self._lexicon.scanner.finditer(lower, start, end):
            kind = found.lastgroup or ""
            written, (first, last) = found[kind][:_LONGEST_CACHED], found.span(kind)
            if flagged and kind == "quantity" and written.endswith(" l") and written[-3].isdigit():
                spans += [(first, last - 2), (last - 1, last)]
                senses += [self._sense(kind, written[:-2]), _FLAG_LOW]
            else:
                spans.append((first, last))
                senses.append(self._sense(kind, written))

    def _read(self, kind: str, written: str) -> Sense:
        match kind:
            case "line":
                return Sense(LINE * min(2, len(written.replace("\r\n", "\n").split("\n")) - 1) or LINE, LINE)
            case "cell":
                return Sense(CELL, CELL)
            case "box":
                symbol = TICKED if written.strip("[]()_ ☐□○") else UNTICKED
                return Sense(symbol, symbol)
            case "time":
                return Sense(_DIGITS.sub("9", written), "t")
            case "score":
                return Sense("9+", "s", (("value", AS_WRITTEN),))
            case "variant":
                return Sense("<variant>", "a", (("variant", AS_WRITTEN), ("result", "positive")))
            case "frequency":
                return Sense(_DIGITS.sub("9", written), "f", (("frequency", AS_WRITTEN),))
            case "quantity":
                return self._read_quantity(written)
        return self._read_word(" ".join(written.replace(". ", " ").replace(".\n", " ").split()))

    def _read_word(self, word: str) -> Sense:
        readings = self._lexicon.readings.get(word, ())
        if word in _AMBIGUOUS:
            symbol = _AMBIGUOUS[word]
        elif readings:
            symbol = _NAMES[readings[0][0]]
        elif role := self._lexicon.roles.get(word):
            symbol = _ROLES[role]
        else:
            symbol = word if word in _MARKS else WORD if word[:1].isalnum() else "~"
        return Sense(word, symbol, readings)

    def _read_quantity(self, written: str) -> Sense:
        form, _, unit = read_quantity(written, self._lexicon)
        value, dose = ("value", AS_WRITTEN), ("dose", AS_WRITTEN)
        if unit is None:
            if _YEAR.fullmatch(written):
                return Sense("<year>", "t", (value, dose))
            shape = re.sub(r"[1-9]|(?<=.)0", "9", written) if len(written) < 5 else f"<{form}>"
            return Sense(shape, _FORMS[form], (value,) if form == "bound" else (value, dose))
        amount, _, per = unit.partition("/")
        if unit == "%":
            return Sense(f"<{form}>%", "%", (value, dose))
        is_dose = (amount in self._lexicon.dose_units or unit == "AUC") and per not in ("dL", "L")
        if is_dose or unit in ("/h", "cmH2O"):
            inhaled = (("route", "inhaled"),) if unit == "puff" else ()
            return Sense(f"<{form}>{unit}", "v" if per == "mL" else "d", (value, dose, *inhaled))
        return Sense(f"<{form}>{unit}", "v", (value,))

    def _read_name(self, name: str, label: str) -> Sense:
        """An entity's name can hold its own side, site or result, and a neighbour's."""
        readings = dict.fromkeys(self._readings_in(name))
        return Sense(" ".join(name.split()), LABELS.get(label, _OTHER_LABEL), tuple(readings))

    def _readings_in(self, name: str) -> Iterator[Reading]:
        for found in self._lexicon.scanner.finditer(name):
            sense = self._sense(found.lastgroup or "", found[0].strip(" "))
            if sense.word not in _AMBIGUOUS or sense.word == "l":
                yield from (reading for reading in sense.readings if reading[0] in _ONLY_IN_NAMES)
