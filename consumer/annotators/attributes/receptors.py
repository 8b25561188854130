"""The two results that follow from numbers, by the ASCO/CAP guidelines for breast cancer."""

import re
from collections.abc import Sequence

from notesieve.consumer.results import Attribute

_HER2 = re.compile(r"(?:c-?)?(?:her[- ]?2|erb-?b-?2)(?:[-/ ]?neu)?(?: (?:ihc|protein|oncoprotein))?")
_HORMONE_RECEPTOR = re.compile(r"er|pg?r|er/pg?r|(?:o?estrogen|progesterone)(?:\.? receptors?)?")
_HER2_STAINS = {"0": "negative", "0+": "negative", "1+": "negative", "2+": "equivocal", "3+": "positive"}
_HER2_STAINS |= {"++": "equivocal", "+++": "positive"}
_PERCENTAGE = re.compile(r"(?P<bound>[<>≤≥]?=?)(?P<least>\d+(?:\.\d+)?)(?:%?[-–]\d+)?%")


def implied_result(name: str, values: Sequence[Attribute]) -> Attribute | None:
    """The result that a biomarker's values imply, if they agree on one. `name` is in lower case."""
    if _HER2.fullmatch(name):
        implied = [(_HER2_STAINS.get(value.value.replace(" ", "")), value) for value in values]
    elif _HORMONE_RECEPTOR.fullmatch(name):
        implied = [(_of_percentage(value.value.replace(" ", "")), value) for value in values]
    else:
        return None
    results = {result: value for result, value in implied if result}
    if len(results) != 1:
        return None
    result, value = results.popitem()
    return Attribute("result", result, value.start, value.end)


def _of_percentage(written: str) -> str | None:
    found = _PERCENTAGE.fullmatch(written)
    if found is None:
        return None
    least = float(found["least"])
    if found["bound"] == "<":
        return "negative" if least <= 1 else None
    if found["bound"] in ("≤", "<="):
        return None
    if least >= 1:
        return "positive"
    return None if found["bound"] or found.end("least") < len(written) - 1 else "negative"
