"""Runs a user's files through the pipeline, and prints the events that a worker would publish."""

import select
import sys
from collections import deque
from collections.abc import Iterator, Sequence

from notesieve.batches import batches
from notesieve.consumer.events import Outline, outlines
from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.parts import ResultTooLarge, in_parts
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Result
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.display.card import card, legend
from notesieve.display.output import console, until_output_closes, warn, write_lines
from notesieve.inputs import Inputs
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.settings import Settings


def extract_notes(settings: Settings, inputs: Inputs, *, as_json: bool, from_stdin: bool) -> None:
    pipeline, screen = load_pipeline(settings), console()
    failed = 0
    # Stands in for the Kafka timestamp of a note with no revision. Unlike the clock it gives the same ids in every
    # run, and the later note still stands.
    latest_revision = 0
    with until_output_closes():
        for place, result in _results(pipeline, inputs, from_stdin):
            if isinstance(result, Raised):
                failed += 1
                warn(f"{place}: {result.message} (processing_failed)")
                continue
            latest_revision = max(latest_revision, result.note.revision or 0)
            events = outlines(
                result,
                bundle=pipeline.bundle.id,
                backend=pipeline.backend,
                timestamp_ms=latest_revision,
                include_text=settings.include_text or not as_json,
            )
            if not as_json:
                screen.print(
                    *(card([event.whole() for event in events[at : at + 2]]) for at in range(0, len(events), 2))
                )
            elif not _write_json(events, settings.max_record_bytes, place):
                failed += 1
        if not as_json:
            screen.print("Key:", legend())
    if failed:
        raise NotesieveError(f"{inputs.summary()}, and {failed:,} gave no result")
    if not inputs.unreadable and (inputs.skipped or not inputs.notes):
        warn(inputs.summary())


def _results(pipeline: Pipeline, inputs: Inputs, from_stdin: bool) -> Iterator[tuple[str, Result | Raised]]:
    """Where each note came from, and its result or why it has none."""
    places: deque[str] = deque()

    def notes() -> Iterator[Note]:
        for note in inputs:
            places.append(inputs.place)
            yield note

    for batch in batches(notes(), lambda: from_stdin and _stdin_is_idle()):
        for outcome in process_isolated(pipeline, batch):
            yield places.popleft(), outcome


def _write_json(events: Sequence[Outline], max_bytes: int, place: str) -> bool:
    try:
        parts = [part for event in events for part in in_parts(event.head, event.entity_events(), max_bytes)]
    except ResultTooLarge as error:
        warn(f"{place}: {error} (result_too_large)")
        return False
    write_lines(map(bytes, parts))
    return True


def _stdin_is_idle() -> bool:
    """A slow pipe's notes should not wait for a batch to fill."""
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows can't ask this of a pipe
        return False
