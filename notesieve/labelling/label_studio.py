"""Writes a sample as Label Studio's tasks, with the labelling configuration that they fit."""

import json
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from notesieve.corpora.files import CONFIGURATION_FILE, INSTRUCTIONS_FILE
from notesieve.labelling.instructions import explanation, instructions
from notesieve.labelling.sheets import Sample, Sheet

NEXT_STEPS = (
    "In Label Studio, create a project, paste config.xml as its labelling interface and instructions.html as its "
    "instructions, and import tasks.json. When the notes are submitted, export them as JSON."
)

_WHEN_DONE = "Submit each note when it is done, even if it has nothing to mark. A skipped note does not count."
_LABELS_TAG = "label"
_TEXT_TAG = "text"


def files(sample: Sample) -> Iterator[tuple[str, str]]:
    """Yields each file's name and content."""
    tasks = [_task(sheet, sample.prefilled_by) for sheet in sample.sheets]
    yield "tasks.json", json.dumps(tasks, ensure_ascii=False, indent=1)
    yield CONFIGURATION_FILE, _configuration(sample)
    yield INSTRUCTIONS_FILE, instructions(sample, _WHEN_DONE)


def _task(sheet: Sheet, prefilled_by: str | None) -> dict[str, object]:
    """Our entities are predictions, which become an annotation only when someone submits the task."""
    text = sheet.text
    data = {"text": text, "note_id": sheet.note.note_id, "source": sheet.note.source}
    if prefilled_by is None:
        return {"data": data}
    regions = [
        {
            "id": f"{sheet.name}-{number}",
            "from_name": _LABELS_TAG,
            "to_name": _TEXT_TAG,
            "type": "labels",
            "score": round(entity.probability, 3),
            "value": {
                "start": entity.start,
                "end": entity.end,
                "text": text[entity.start : entity.end],
                "labels": [entity.label],
            },
        }
        for number, entity in enumerate(sheet.entities, 1)
    ]
    prediction = {"model_version": f"notesieve {prefilled_by}", "result": regions}
    return {"data": data | {"prefilled_by": prefilled_by}, "predictions": [prediction]}


def _configuration(sample: Sample) -> str:
    view = Element("View")
    # The types stay in sight while a long note is scrolled.
    bar = SubElement(view, "View", style="position: sticky; top: 0; z-index: 2; background: Canvas")
    labels = SubElement(bar, "Labels", name=_LABELS_TAG, toName=_TEXT_TAG)
    for definition in sample.definitions.types:
        label = SubElement(labels, "Label", value=definition.label, background=sample.colours[definition.label])
        if hint := " ".join(explanation(definition)):
            label.set("hint", hint)
    SubElement(view, "Text", name=_TEXT_TAG, value="$text")
    indent(view)
    return tostring(view, encoding="unicode")
