"""Runs a user's files through the pipeline, and prints the events that a worker would publish."""

import select
import sys
from collections import deque
from collections.abc import Iterator, Sequence

from notesieve.batches import batches
from notesieve.consumer.events import ResultTooLarge, encode, result_events
from notesieve.consumer.isolation import check_pipeline
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.display.card import card, legend
from notesieve.display.output import console, until_output_closes, warn, write_lines
from notesieve.inputs import Inputs
from notesieve.shared.errors import BackendError, NotesieveError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.settings import Settings


def extract_notes(settings: Settings, inputs: Inputs, *, as_json: bool, from_stdin: bool) -> None:
    pipeline, screen = load_pipeline(settings), console()
    failed = 0
    # Stands in for the Kafka timestamp of a note with no revision. Unlike the clock it gives the same ids in every
    # run, and the later note still stands.
    latest_revision = 0
    with until_output_closes():
        for place, result in _results(pipeline, inputs, from_stdin):
            if isinstance(result, str):
                failed += 1
                warn(f"{place}: {result}")
                continue
            latest_revision = max(latest_revision, result.note.revision or 0)
            events = result_events(
                result,
                bundle=pipeline.bundle.id,
                backend=pipeline.backend,
                timestamp_ms=latest_revision,
                include_text=settings.include_text or not as_json,
            )
            if not as_json:
                screen.print(*(card(events[at : at + 2]) for at in range(0, len(events), 2)))
            elif not _write_json(events, settings.max_record_bytes, place):
                failed += 1
        if not as_json:
            screen.print("Key:", legend())
    if failed:
        raise NotesieveError(f"{inputs.summary()}, and {failed:,} gave no result")
    if not inputs.unreadable and (inputs.skipped or not inputs.notes):
        warn(inputs.summary())


def _results(pipeline: Pipeline, inputs: Inputs, from_stdin: bool) -> Iterator[tuple[str, Result | str]]:
    """Where each note came from, and its result or why it has none."""
    places: deque[str] = deque()

    def notes() -> Iterator[Note]:
        for note in inputs:
            places.append(inputs.place)
            yield note

    for batch in batches(notes(), lambda: from_stdin and _stdin_is_idle()):
        for outcome in _process(pipeline, batch):
            yield places.popleft(), outcome


def _process(pipeline: Pipeline, notes: Sequence[Note]) -> Sequence[Result | str]:
    try:
        return pipeline.process(notes).results
    except BackendError:
        raise
    except Exception as error:
        kind = type(error).__name__  # its message may quote the note
    if len(notes) > 1:
        return [outcome for note in notes for outcome in _process(pipeline, [note])]
    check_pipeline(pipeline)
    return [f"the pipeline raised {kind} (processing_failed)"]


def _write_json(events: Sequence[ResultEvent], max_bytes: int, place: str) -> bool:
    try:
        write_lines([part for event in events for part in encode(event, max_bytes)])
    except ResultTooLarge as error:
        warn(f"{place}: {error} (result_too_large)")
        return False
    return True


def _stdin_is_idle() -> bool:
    """A slow pipe's notes should not wait for a batch to fill."""
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows can't ask this of a pipe
        return False
