"""Adds the results that pathologists read by convention: from a receptor's number, or from a repair protein's stain."""

import re
from collections.abc import Sequence
from dataclasses import replace

from notesieve.consumer.results import Attribute

_HER2 = re.compile(r"(?:c-?)?(?:her[- ]?2|erb-?b-?2)(?:[-/ ]?neu)?(?: (?:ihc|protein|oncoprotein))?")
_HORMONE_RECEPTOR = re.compile(r"er|pg?r|er/pg?r|(?:o?estrogen|progesterone)(?:\.? receptors?)?")
_HER2_STAINS = {"0": "negative", "0+": "negative", "1+": "negative", "2+": "equivocal", "3+": "positive"}
_HER2_STAINS |= {"++": "equivocal", "+++": "positive", "+1": "negative", "+2": "equivocal", "+3": "positive"}
_PERCENTAGE = re.compile(r"(?P<bound>\D*)(?P<least>\d+(?:\.\d+)?)(?P<range>%?[-–]\d+)?%")
_BELOW = re.compile(r"<(?!=)|less|fewer|under|below")
_REPAIR_PROTEIN = re.compile(r"h?(?:mlh|msh|pms)[- ]?[126il]|.*(?:mmr|mismatch.repair).*")
_STAIN = re.compile(r"stain|\bihc\b|immuno|express|nuclear")
_GENETICS = re.compile(r"mutat|variant|germline|methyl|carrier|sequenc")
_OF_STAIN = {"positive": "intact", "negative": "lost"}
_CONTEXT = 100  # characters to each side


def by_convention(name: str, attributes: list[Attribute], lower: str) -> list[Attribute]:
    """Returns a biomarker's attributes with the conventions applied. `name` is in lower case."""
    results = [each for each in attributes if each.name == "result"]
    implied = _implied_result(name, [each for each in attributes if each.name == "value"])
    if not results:
        return [*attributes, implied] if implied else attributes
    if implied and {results[0].value, implied.value} == {"positive", "negative"}:
        # One of the two was misread, or two assays disagree.
        return [each for each in attributes if each not in results]
    if results[0].value in _OF_STAIN and _REPAIR_PROTEIN.fullmatch(name):
        at = results[0].start or 0
        context = lower[max(0, at - _CONTEXT) : at + _CONTEXT]
        if (
            _STAIN.search(context)
            and not _GENETICS.search(context)
            and all(each.name != "variant" for each in attributes)
        ):
            return [replace(each, value=_OF_STAIN[each.value]) if each in results else each for each in attributes]
    return attributes


def _implied_result(name: str, values: Sequence[Attribute]) -> Attribute | None:
    """Returns the result that the values imply by the ASCO/CAP guidelines for breast cancer, if they agree on one."""
    if _HER2.fullmatch(name):
        implied = [(_HER2_STAINS.get(value.value.replace(" ", "")), value) for value in values]
    elif _HORMONE_RECEPTOR.fullmatch(name):
        implied = [(_of_percentage("".join(value.value.lower().split())), value) for value in values]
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
    if _BELOW.match(found["bound"]):
        return "negative" if least <= 1 else None
    if found["bound"] in ("≤", "<="):
        return None
    if least >= 1:
        return "positive"
    return None if found["bound"] or found["range"] else "negative"
