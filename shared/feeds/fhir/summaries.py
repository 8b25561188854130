"""Reads a report's text where it has no attachment: its own narrative, or its coded answers."""

import re

from notesieve.shared.feeds.documents.html import html_text
from notesieve.shared.feeds.fhir.nodes import Narrative, Node, nodes, string, values
from notesieve.shared.feeds.fhir.references import References
from notesieve.shared.feeds.findings import Finding, is_synoptic, speaks_as_report

RETRACTED = {"entered-in-error", "cancelled"}  # values of `status`

_LAB_CATEGORIES = {"LAB", "LABORATORY", "CH", "HM", "BG", "IMM", "MB", "SR", "TX", "VR"}
_LAB_UNIT = re.compile(r"\d\s*(?:[\w*^µ]{0,8}/(?:[dmuµ]?l|mm3|hpf)|fl|pg)\b", re.IGNORECASE)
_PROSE = re.compile(r"\b(?:[a-z]{1,30},? ){4}[a-z]")
# Servers and publishing tools put these where the author wrote no narrative.
_STOCK = re.compile(r"\s*(generated narrative|no (human.readable )?(text|narrative)|narrative (removed|not))", re.I)


def narrative(parent: Node) -> str:
    divs = [div for div in values(parent, "text", "div") if isinstance(div, str)]
    return "".join(div if isinstance(div, Narrative) else html_text(div) for div in divs)


def own_narrative(resource: Node) -> str:
    """Return `text.div` where it is the report, and not a table of lab values or a list of the resource's fields."""
    status = string(resource, "text", "status")
    is_generated = status in ("generated", "extensions")
    if status == "empty" or (is_generated and string(resource, "resourceType") == "DocumentReference"):
        return ""
    text = narrative(resource)
    if not text.strip() or _STOCK.match(text):
        return ""
    categories = {str(code).upper() for code in values(resource, "category", "coding", "code")}
    could_be_lab = nodes(resource, "result") or categories & _LAB_CATEGORIES or _LAB_UNIT.search(text)
    is_report = speaks_as_report(f"{concept_name(resource, 'code')}\n{text}") or (
        not is_generated and _PROSE.search(text)
    )
    return text if is_report or not could_be_lab else ""


def coded_answers(report: Node, references: References) -> str:
    """Return the coded conclusions of a synoptic report, and those of its results that came with it."""
    coded = [Finding("Conclusion", _name(concept)) for concept in nodes(report, "conclusionCode")]
    findings = list(coded)
    for result in nodes(report, "result"):
        observation = references.find(string(result, "reference"))
        if not observation or string(observation, "status") in RETRACTED:
            continue
        question = concept_name(observation, "code")
        words = concept_name(observation, "valueCodeableConcept") or string(observation, "valueString")
        references.count_resolved(len(question) + len(words))
        coded.append(Finding(question, words))
        findings.append(Finding(question, words or _quantity(observation)))
    if not is_synoptic(concept_name(report, "code"), [finding for finding in coded if finding.answer]):
        return ""
    return "\n\n".join(finding.line() for finding in findings if finding.answer)


def concept_name(parent: Node, element: str) -> str:
    return next(map(_name, nodes(parent, element)), "")


def _name(concept: Node) -> str:
    return string(concept, "text") or string(concept, "coding", "display")


def _quantity(observation: Node) -> str:
    numbers = [value for value in values(observation, "valueQuantity", "value") if isinstance(value, str | int | float)]
    comparator, unit = (string(observation, "valueQuantity", name) for name in ("comparator", "unit"))
    return f"{comparator}{numbers[0]} {unit}".strip()[:100] if numbers else ""
