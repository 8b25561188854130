"""Reads notes from JSON Lines or a JSON array: our own objects, or Label Studio's."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

from notesieve.consumer.results import Attribute
from notesieve.corpora.drafts import CorpusDraft, DraftSpan
from notesieve.corpora.files import corpus_name, validated
from notesieve.corpora.label_studio import Task, is_task, read_task
from notesieve.corpora.report import ReadingReport
from notesieve.shared.errors import CorpusError
from notesieve.shared.events import Assertion, encodable
from notesieve.shared.feeds.json_values import consecutive_values
from notesieve.shared.feeds.outcomes import FeedError

_CHUNK = 2**16  # characters; the limits on JSON then apply to a note, and not to the whole corpus

_Text = Annotated[str, BeforeValidator(lambda value: encodable(value) if isinstance(value, str) else value)]


class _Span(BaseModel):
    start: int
    end: int
    label: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
    text: _Text | None = None
    assertion: Assertion | None = None
    attributes: tuple[Attribute, ...] | None = None
    means: str | None = None
    codes: tuple[str, ...] = ()

    def draft(self, place: str) -> DraftSpan:
        pieces = ((self.start, self.end),)
        return DraftSpan(pieces, self.label, place, self.text, self.assertion, self.attributes, self.means, self.codes)


class _Note(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    text: _Text
    note_id: str | None = None
    source: str | None = None
    entities: list[_Span] | None = None
    lookalikes: list[_Span] | None = None


def read_jsonl(path: Path, text: str, report: ReadingReport) -> Iterator[CorpusDraft | Task]:
    name = corpus_name(path)
    for number, (place, fields) in enumerate(_objects(path, text), 1):
        if is_task(fields):
            yield read_task(fields, place, f"{name}-{number}", name)
            continue
        if fields.keys() >= {"result_id", "verdict"}:
            _check_event(fields, place)
            report.events += 1
        note = validated(_Note, fields, place)
        yield CorpusDraft(
            note.note_id or f"{name}-{number}",
            note.source or name,
            note.text,
            [span.draft(place) for span in note.entities or ()],
            [span.draft(place) for span in note.lookalikes or ()],
        )


def _check_event(event: Mapping[str, object], place: str) -> None:
    """Strong events with their text are a fair start for annotation. Weak ones would repeat each note."""
    if event["verdict"] != "strong" or event.get("text") is None:
        raise CorpusError(
            f"{place}: this is an event that notesieve wrote, and its entities are predictions. A corpus needs each "
            "note once, with its text and with entities that were checked: `notesieve sample` starts one"
        )


def _objects(path: Path, text: str) -> Iterator[tuple[str, dict[str, object]]]:
    for line, value in consecutive_values(text[at : at + _CHUNK] for at in range(0, len(text), _CHUNK)):
        if isinstance(value, FeedError):
            raise CorpusError(f"{path}:{line}: {value}")
        if not isinstance(value, dict):
            raise CorpusError(f"{path}:{line}: a note: should be a JSON object")
        yield f"{path}:{line}", value
