"""Tells those who label what to do, and what each type means."""

from xml.etree.ElementTree import Element, SubElement, tostring

from notesieve.labelling.sheets import Sample
from notesieve.shared.definitions import TypeDefinition

_TASK = "Read the whole note, and mark every mention of the types below."
_IF_PREFILLED = "A model has marked some already. It makes mistakes: correct or delete those, and add what it missed."


def instructions(sample: Sample, when_done: str) -> str:
    """Returns HTML that opens as a page, and can be pasted into Label Studio."""
    page = Element("div")
    SubElement(page, "meta", charset="utf-8")
    SubElement(page, "p").text = " ".join(filter(None, (_TASK, sample.prefilled_by and _IF_PREFILLED, when_done)))
    rules = SubElement(page, "ul")
    for rule in sample.definitions.rules:
        SubElement(rules, "li").text = rule
    for definition in sample.definitions.types:
        SubElement(page, "h3").text = definition.label
        for paragraph in explanation(definition):
            SubElement(page, "p").text = paragraph
    return tostring(page, encoding="unicode", method="html")


def explanation(definition: TypeDefinition) -> list[str]:
    parts = (
        ("", definition.meaning),
        ("What to mark: ", definition.span),
        ("Not this type: ", definition.excludes),
        ("Examples: ", "; ".join(definition.examples)),
    )
    return [heading + words for heading, words in parts if words]
