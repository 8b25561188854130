"""Says what a token could state, and gives it a symbol of one character.

The shape of a stretch of text is then a short string, which patterns can read: `ER/PR: negative (0%)` is `B/B:o(%)`.

    entities    a capital, as in LABELS
    quantities  n number, b bound, g range, q ratio, % percentage, d with a dose's unit, v with another, s score (3+)
    candidates  o result, h flag (H, L), a variant, f frequency, r route, l laterality, i site, c status
    roles       as in _ROLES
    others      t date or duration, w any other word, ~ any other mark; common marks, line ends and cells are themselves
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.lexicon import Lexicon, Reading
from notesieve.consumer.annotators.attributes.quantities import read_quantity

AS_WRITTEN = ""  # the value of a reading that is the token's own text
NO_CELLS = "<1%"  # the word of any share that is too small to be called positive
LINE, CELL, TICKED, UNTICKED, WORD = "\n", "\t", "☒", "☐", "w"

LABELS = {"biomarker": "B", "test": "X", "medication": "M", "treatment": "R", "histology": "H", "tumor": "T"}
LABELS |= {"surgery": "U", "problem": "P", "grade": "G", "stage": "S"}
_OTHER_LABEL = "E"
_NAMES = {"result": "o", "route": "r", "laterality": "l", "site": "i", "status": "c"}
_ROLES = {"conjunction": "&", "link": "k", "filler": "_", "reference": "z", "awaited": "y", "ongoing": "u"}
_ROLES |= {"trend": ">", "finding": "e", "sighting": "j", "negator": "!", "turn": "^", "ending": "p", "allergy": "x"}
_ROLES |= {"legend": "§", "definition": "≡", "inert": WORD}
_FORMS = {"number": "n", "bound": "b", "range": "g", "ratio": "q"}
# These are more often something else than what the lexicon offers, so each has a symbol that says less.
_AMBIGUOUS = {"a": "_", "it": WORD, "all": "_", "both": "_", "m": WORD, "b": WORD, "h": "h", "l": "h", "–": "-"}
_AMBIGUOUS |= {mark: mark for mark in "+-*"}
_MARKS = {mark: mark for mark in ".,;:/()=?#"} | {"[": "(", "]": ")"}
_UNDER_ONE_PERCENT = re.compile(r"(?:0(?:\.\d+)?|(?:<|less than|under|below) ?1) ?%")
_YEAR = re.compile(r"19[5-9]\d|20[0-4]\d")
_DIGITS = re.compile(r"\d+")
_IN_NAMES = frozenset({"laterality", "site", "result", "route"})


class Sense(NamedTuple):
    word: str  # stands for the token among a link's features
    symbol: str
    readings: tuple[Reading, ...] = ()


LINE_END = Sense(LINE, LINE)
BLANK_LINE = Sense(LINE * 2, LINE)


class Senses:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.of_token = lru_cache(1 << 14)(self._read)
        self.of_name = lru_cache(4096)(self._read_name)

    def _read(self, kind: str, written: str) -> Sense:
        match kind:
            case "plain":
                return self._read_word(written)
            case "line":
                return BLANK_LINE if len(written.rstrip(" \t").splitlines()) > 1 else LINE_END
            case "aside":
                return Sense("<aside>", "_")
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
        elif role := self._lexicon.roles.get(word):
            symbol = _ROLES[role]
        elif readings:
            symbol = _NAMES[readings[0][0]]
        else:
            symbol = WORD if word[:1].isalnum() else _MARKS.get(word, "~")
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
            return Sense(NO_CELLS if _UNDER_ONE_PERCENT.fullmatch(written) else f"<{form}>%", "%", (value, dose))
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
            sense = self.of_token(found.lastgroup or "", found[found.lastgroup or 0])
            if sense.word not in _AMBIGUOUS or sense.word == "l":
                yield from (reading for reading in sense.readings if reading[0] in _IN_NAMES)
