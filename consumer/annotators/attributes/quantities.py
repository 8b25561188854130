"""Reads the number and the unit of a dose or a value."""

import re
from typing import NamedTuple

from notesieve.consumer.annotators.attributes.lexicon import Lexicon

_PARTS = re.compile(
    r"""(?P<bound>[<>≤≥]=?\ ?|[a-z][a-z.\s]+)?
    (?P<figures>[-−+]?[\d.,]+(?:\ 000)*s?(?:(?:%?[-–/:]|\ -\ )[\d.,]+s?)*)
    \s*(?P<unit>.*)""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"[-+]?\d*\.?\d+")
_THOUSANDS = re.compile(r"(?<!^0)[, ](?=\d{3})")
_PER = re.compile(r" ?/ ?| per |^per ")
_POWER = re.compile(r"(?:[x×*] ?)?10[\^e*]?([369³⁹])")
_COUNTS = {"one": "1", "two": "2", "three": "3", "four": "4", "half a": "0.5"}
_SUPERSCRIPTS = str.maketrans("³⁹", "39")


class Quantity(NamedTuple):
    form: str  # "number", "bound" (<0.1), "range" (4-11) or "ratio" (128/76)
    number: float | None  # only where the form is "number"
    unit: str | None


def read_quantity(written: str, lexicon: Lexicon) -> Quantity:
    """Reads the lower-case text of a token of the kind `quantity`."""
    if written.startswith("auc"):
        return read_quantity(written.lstrip("aucof= "), lexicon)._replace(unit="AUC")
    parts = _PARTS.fullmatch(written)
    if parts is None:
        count, _, unit = written.rpartition(" ")
        return Quantity("number", float(_COUNTS[count]), _standard(unit, lexicon))
    figures = _THOUSANDS.sub("", parts["figures"]).replace(",", ".").replace("−", "-")
    standard = _standard(parts["unit"], lexicon) if parts["unit"] else None
    if parts["bound"]:
        return Quantity("bound", None, standard)
    if _NUMBER.fullmatch(figures):
        return Quantity("number", float(figures), standard)
    return Quantity("ratio" if "/" in figures or ":" in figures else "range", None, standard)


def _standard(unit: str, lexicon: Lexicon) -> str:
    if power := _POWER.match(unit):
        unit = f"10^{power[1].translate(_SUPERSCRIPTS)}{unit[power.end() :]}"
    return "/".join(lexicon.units.get(part, part) for part in _PER.split(" ".join(unit.split())))
