"""Reads coded and numeric OBX values, as the questions and answers of a synoptic report."""

from notesieve.shared.feeds.findings import Finding, is_synoptic
from notesieve.shared.feeds.hl7.messages import Segment

CODED_TYPES = {"CWE", "CE", "CNE", "CF"}
NUMERIC_TYPES = {"NM", "SN"}


def has_synoptic_answers(head: Segment, observations: list[Segment]) -> bool:
    """OBX-29 `QST` marks what was asked when the test was ordered, such as the diagnosis behind a lab test."""
    coded = (finding(obx) for obx in observations if obx.code(2) in CODED_TYPES and obx.code(29) != "QST")
    title = head.raw(2 if head.name == "TXA" else 4)
    return is_synoptic(title, [found for found in coded if found.answer])


def finding(obx: Segment) -> Finding:
    question = obx.get(3, 2, 9, 5).removeprefix("Path report.")
    if obx.code(2) in NUMERIC_TYPES:
        return Finding(question, _quantity(obx))
    return Finding(question, ", ".join(filter(None, map(_words, obx.repetitions(5)))))


def _words(components: list[str]) -> str:
    """Return a code's name, with what the author typed beside it, as for "Other (specify)"."""
    part = dict(enumerate(components, 1)).get
    name, original = part(2) or part(5) or "", part(9) or ""
    if name and original and original.casefold() not in name.casefold():
        return original if name.casefold() in original.casefold() else f"{name}: {original}"
    return name or original or part(1) or ""


def _quantity(obx: Segment) -> str:
    number = "".join(obx.repetitions(5)[0])  # SN spreads a comparator and a range over its components
    return f"{number} {obx.get(6, 1, 2)}".strip() if number else ""
