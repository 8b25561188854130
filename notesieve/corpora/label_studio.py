"""Label Studio's exports. JSON has an object for each task, and JSON-MIN one for each annotation.

Only what a person submitted is read: never a task's predictions, nor its drafts.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel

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
    parent_prediction: int | None = None
    lead_time: float | None = None  # the seconds that it was open in the editor
    updated_at: datetime | None = None


class _Task(BaseModel):
    id: int | str | None = None
    data: dict[str, Any]
    annotations: list[_Annotation] | None = None


@dataclass(frozen=True)
class Submission:
    """One person's labels for a task."""

    task: int | str  # its id, or else its place
    draft: CorpusDraft
    precedence: tuple[bool, float]  # whether it is the ground truth, and when it was last saved
    place: str
    prefilled: bool
    timed: bool


def is_task(fields: Mapping[str, object]) -> bool:
    return _is_minimal(fields) or (isinstance(fields.get("data"), dict) and "text" not in fields)


def read_task(fields: Mapping[str, Any], place: str, name: str, report: ReadingReport) -> Iterator[Submission]:
    """`name` is the source of a task that gives none."""
    task = validated(_Task, _as_task(fields) if _is_minimal(fields) else fields, place)
    kept = [each for each in task.annotations or () if not each.was_cancelled and each.last_action != "rejected"]
    # The action "Create annotations from predictions" copies them without opening the task.
    submitted = [each for each in kept if each.parent_prediction is None or each.lead_time is not None]
    if not submitted:
        report.add(Caveat.SKIPPED if task.annotations and not kept else Caveat.UNSUBMITTED, place)
    key = place if task.id is None else task.id
    for annotation in submitted:
        draft = CorpusDraft(
            note_id=str(task.data.get("note_id") or f"{name}-{task.id or 'task'}"),
            source=str(task.data.get("source") or name),
            text=(text := _text(task.data, place)),
            spans=list(_spans(annotation, text, place, report)),
        )
        saved = annotation.updated_at.timestamp() if annotation.updated_at else 0
        yield Submission(
            key,
            draft,
            precedence=(bool(annotation.ground_truth), saved),
            place=place,
            prefilled=annotation.parent_prediction is not None or bool(task.data.get("prefilled_by")),
            timed=annotation.lead_time is not None,
        )


def one_for_each_task(submissions: Iterable[Submission], report: ReadingReport) -> Iterator[CorpusDraft]:
    """Several people may have labelled a task, and a folder may hold several exports of it."""
    by_task: dict[tuple[int | str, str], list[Submission]] = {}
    for submission in submissions:
        by_task.setdefault((submission.task, submission.draft.text), []).append(submission)
    for rivals in by_task.values():
        chosen = max(reversed(rivals), key=lambda each: each.precedence)
        versions = {frozenset((span.pieces, span.label) for span in each.draft.spans) for each in rivals}
        if len(versions) > 1:
            report.add(Caveat.DISPUTED, chosen.place)
        if chosen.prefilled:
            report.add(Caveat.PREFILLED if chosen.timed else Caveat.UNTIMED, chosen.place)
        yield chosen.draft


def _is_minimal(fields: Mapping[str, object]) -> bool:
    return fields.keys() >= {"annotation_id", "annotator"} and "entities" not in fields


def _as_task(row: Mapping[str, Any]) -> dict[str, object]:
    """JSON-MIN puts a task's data, an annotation's fields, and each control's list of regions side by side."""
    regions = (each for values in row.values() if isinstance(values, list) for each in values if isinstance(each, dict))
    annotation = {
        "result": [{"value": region} for region in regions],
        "lead_time": row.get("lead_time") or None,
        "updated_at": row.get("updated_at") or None,
    }
    data = {key: value for key, value in row.items() if key not in ("annotator", "created_at", "updated_at")}
    return {"id": row.get("id"), "data": data, "annotations": [annotation] if row["annotation_id"] else []}


def _text(data: Mapping[str, object], place: str) -> str:
    """An export doesn't say which field was shown, so it is taken to be `text`, or else the longest."""
    texts = {key: value for key, value in data.items() if isinstance(value, str)}
    text = texts.get("text", max(texts.values(), key=len, default=None))
    if text is None or _LINK.fullmatch(text):
        raise CorpusError(f"{place}: the task holds no text, or only a link to it. Import the notes' text itself")
    return encodable(text)


def _spans(annotation: _Annotation, text: str, place: str, report: ReadingReport) -> Iterator[DraftSpan]:
    for result in annotation.result or ():
        if "startOffset" in result.value:
            raise CorpusError(f"{place}: the spans were marked in HyperText or Paragraphs. Only a Text tag's are read")
        if "labels" not in result.value:
            continue
        region = validated(_Region, result.value, place)
        if not region.labels:
            report.add(Irregularity.UNTYPED, place)
        quote = region.text
        if quote and quote != text[region.start : region.end]:
            quote = quote.replace("\\n", "\n")  # the editor spells a line break out
        yield from (DraftSpan(((region.start, region.end),), label, place, quote) for label in region.labels)
