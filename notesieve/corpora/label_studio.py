"""Reads Label Studio's exports. JSON has an object for each task, and JSON-MIN one for each annotation.

Only what a person submitted is read: never a task's predictions, nor its drafts.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field

from notesieve.corpora.drafts import CorpusDraft, DraftSpan
from notesieve.corpora.files import validated
from notesieve.corpora.report import Caveat, Irregularity, ReadingReport
from notesieve.shared.errors import CorpusError
from notesieve.shared.events import encodable

_LINK = re.compile(r"(?:[a-z][a-z0-9-]*://|/data/)\S+")


class _Region(BaseModel):
    start: int
    end: int
    labels: list[str]
    text: str | None = None


class _Result(BaseModel):
    value: dict[str, Any] = {}  # a relation has none


class _Annotation(BaseModel):
    result: list[_Result] | None = None
    was_cancelled: bool | None = None
    last_action: str | None = None
    ground_truth: bool | None = None
    prefilled: Annotated[bool, BeforeValidator(bool), Field(alias="parent_prediction")] = False
    lead_time: float | None = None  # the seconds that it was open in the editor
    updated_at: datetime | None = None

    @property
    def objection(self) -> Caveat | None:
        """Returns why this annotation doesn't count, if it doesn't."""
        if self.was_cancelled or self.last_action == "rejected":
            return Caveat.SKIPPED
        # The action "Create annotations from predictions" copies them, and nobody opens the task.
        return Caveat.COPIED if self.prefilled and self.lead_time is None else None

    @property
    def precedence(self) -> tuple[bool, float]:
        return bool(self.ground_truth), self.updated_at.timestamp() if self.updated_at else 0


class _Exported(BaseModel):
    data: dict[str, Any]
    annotations: list[_Annotation] | None = None


@dataclass(frozen=True)
class Task:
    """This is a note as one export gives it."""

    note_id: str
    source: str
    text: str
    place: str
    annotations: Sequence[_Annotation]
    prefilled: bool


def is_task(fields: Mapping[str, object]) -> bool:
    return _is_minimal(fields) or (isinstance(fields.get("data"), dict) and "text" not in fields)


def read_task(fields: Mapping[str, Any], place: str, note_id: str, source: str) -> Task:
    """The last two arguments stand in for what the task's data doesn't give."""
    if isinstance(fields.get("id"), int):
        place = f"{place}, task {fields['id']}"  # an export is often one line
    task = validated(_Exported, _as_task(fields) if _is_minimal(fields) else fields, place)
    text = _text(task.data, place)
    names = {key: str(value) for key, value in task.data.items() if value not in (None, "", text)}
    return Task(
        note_id=names.get("note_id", note_id),
        source=names.get("source", source),
        text=text,
        place=place,
        annotations=task.annotations or (),
        prefilled="prefilled_by" in names,
    )


def submitted_notes(tasks: Iterable[Task], report: ReadingReport) -> Iterator[CorpusDraft]:
    """Yields each text once, though several people may have labelled it, in several projects or exports."""
    by_text: dict[str, list[Task]] = {}
    for task in tasks:
        by_text.setdefault(task.text, []).append(task)
    for copies in by_text.values():
        annotations = [(task, annotation) for task in copies for annotation in task.annotations]
        submitted = [(task, annotation) for task, annotation in annotations if not annotation.objection]
        if not submitted:
            objection = annotations[-1][1].objection if annotations else None
            report.add(objection or Caveat.UNSUBMITTED, copies[-1].place)
            continue
        task, chosen = max(reversed(submitted), key=lambda pair: pair[1].precedence)
        if len({_labelling(annotation, each.place) for each, annotation in submitted}) > 1:
            report.add(Caveat.DISPUTED, task.place)
        if task.prefilled or chosen.prefilled:
            report.add(Caveat.PREFILLED, task.place)
        yield CorpusDraft(task.note_id, task.source, task.text, list(_spans(chosen, task, report)))


def _is_minimal(fields: Mapping[str, object]) -> bool:
    return fields.keys() >= {"annotation_id", "annotator"} and "entities" not in fields


def _as_task(row: Mapping[str, Any]) -> dict[str, object]:
    """JSON-MIN puts a task's data, an annotation's fields, and each control's list of regions side by side."""
    regions = (each for values in row.values() if isinstance(values, list) for each in values if isinstance(each, dict))
    annotation = {
        "result": [{"value": region} for region in regions],
        "parent_prediction": "prefilled_by" in row,  # JSON-MIN leaves the real field out
        "lead_time": row.get("lead_time"),
        "updated_at": row.get("updated_at"),
    }
    data = {key: value for key, value in row.items() if key not in ("annotator", "created_at", "updated_at")}
    return {"data": data, "annotations": [annotation] if row["annotation_id"] else []}


def _text(data: Mapping[str, object], place: str) -> str:
    """An export doesn't say which field was shown, so it is taken to be `text`, or else the longest."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    text = texts.get("text", max(texts.values(), key=len, default=None))
    if text is None or _LINK.fullmatch(text):
        raise CorpusError(f"{place}: the task holds no text, or only a link to it. Import the notes' text itself")
    return encodable(text)


def _regions(annotation: _Annotation, place: str) -> list[_Region]:
    """Other results, such as choices, comments and relations, are passed over."""
    values = [result.value for result in annotation.result or ()]
    if any("startOffset" in value for value in values):
        raise CorpusError(f"{place}: the spans were marked in HyperText or Paragraphs. Only a Text tag's are read")
    return [validated(_Region, value, place) for value in values if "labels" in value]


def _labelling(annotation: _Annotation, place: str) -> frozenset[tuple[int, int, str]]:
    return frozenset((each.start, each.end, label) for each in _regions(annotation, place) for label in each.labels)


def _spans(annotation: _Annotation, task: Task, report: ReadingReport) -> Iterator[DraftSpan]:
    for region in _regions(annotation, task.place):
        if not region.labels:
            report.add(Irregularity.UNTYPED, task.place)
        quote = region.text
        if quote and quote != task.text[region.start : region.end]:
            quote = quote.replace("\\n", "\n")  # the editor spells a line break out
        yield from (DraftSpan(((region.start, region.end),), label, task.place, quote) for label in region.labels)
