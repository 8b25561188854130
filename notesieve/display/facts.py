"""Gives an entity's values and concepts, and a note's summary, in as few words as a reader needs."""

from collections.abc import Iterator

from notesieve.shared.events import AttributeEvent, EntityEvent, SummaryEvent

# These values say nothing without their attribute's name.
_NAMED = {"grade": "grade", "gleason": "Gleason", "group": "stage"}


def values_of(entity: EntityEvent) -> list[str]:
    """Returns the values that the entity's own words don't already show."""
    own = entity.text.lower()
    shown = (_shown(attribute) for attribute in entity.attributes if attribute.value.lower() not in own)
    return list(dict.fromkeys(shown))


def concept_of(entity: EntityEvent) -> str:
    """Returns the name of its concept in the first system, unless that only repeats it, and its morphology code."""
    named = [concept for concept in entity.concepts if concept.name]
    name = " + ".join(str(concept.name) for concept in named if concept.system == named[0].system)
    codes = [concept.code for concept in entity.concepts if concept.system == "ICD-O-3"]
    return " ".join([*([] if _words(name) in ([], _words(entity.text)) else [name]), *codes])


def summary_parts(summary: SummaryEvent) -> Iterator[str]:
    receptors = {"ER": summary.er, "PR": summary.pr, "HER2": summary.her2}
    parts = [
        " ".join(filter(None, [summary.laterality, summary.site])),
        summary.morphology,
        summary.grade and f"grade {summary.grade}",
        " ".join(filter(None, [summary.t, summary.n, summary.m])),
        summary.group and f"stage {summary.group}",
        *(f"{name} {result}" for name, result in receptors.items() if result),
    ]
    return filter(None, parts)


def _shown(attribute: AttributeEvent) -> str:
    return f"{_NAMED[attribute.name]} {attribute.value}" if attribute.name in _NAMED else attribute.value


def _words(name: str) -> list[str]:
    return sorted(name.lower().replace(",", " ").split())
