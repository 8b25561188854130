"""Runs a user's files through the pipeline, and prints or stores the events that a worker would publish."""

import select
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from notesieve.batches import batches
from notesieve.consumer.events import Outline, outlines
from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.parts import ResultTooLarge, in_parts
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.display.card import card, legend
from notesieve.display.output import console, until_output_closes, warn, write_lines
from notesieve.inputs import Inputs
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.settings import Settings

Found = tuple[str, list[Outline]]  # where a note came from, and its events


def extract_notes(settings: Settings, inputs: Inputs, *, as_json: bool, from_stdin: bool) -> None:
    run, screen = _Run(settings, inputs, from_stdin), console()
    with until_output_closes():
        for batch in run.batches(include_text=settings.include_text or not as_json):
            for place, events in batch:
                if not as_json:
                    pairs = (events[at : at + 2] for at in range(0, len(events), 2))
                    screen.print(*(card([event.whole() for event in pair]) for pair in pairs))
                elif not _write_json(events, settings.max_record_bytes, place):
                    run.failed += 1
        if not as_json:
            screen.print("Key:", legend())
    run.check()
    if not inputs.unreadable and (inputs.skipped or not inputs.notes):
        warn(inputs.summary())


def extract_to(settings: Settings, inputs: Inputs, destination: str, *, from_stdin: bool) -> None:
    """Stores the results at a database's URL, or in a CSV or Parquet file."""
    run = _Run(settings, inputs, from_stdin)
    whole = ([event.whole() for _, events in batch for event in events] for batch in run.batches(settings.include_text))
    if "://" in destination:
        _to_tables(whole, destination)
        outcome = "the tables are current"
    elif (path := Path(destination)).suffix.lower() in (".csv", ".parquet"):
        from notesieve.sink.flat import write_flat

        if inputs.includes(path):
            raise ConfigError(f"--to: {path} is among the files to read, and would be overwritten")
        outcome = f"{write_flat((event for batch in whole for event in batch), path):,} rows in {path}"
    else:
        raise ConfigError("--to takes sqlite:///FILE, postgresql://USER@HOST/DATABASE, FILE.csv or FILE.parquet")
    run.check()
    warn(f"{inputs.summary()}; {outcome}")


def _to_tables(whole: Iterator[list[ResultEvent]], url: str) -> None:
    from notesieve.sink.database import Database
    from notesieve.sink.store import store

    outdated = 0
    with closing(Database(url)) as database:
        database.prepare()
        for events in whole:
            with database.transaction() as connection:
                outdated += sum(event.verdict == "strong" for event in store(connection, events))
    if outdated:
        warn(f"notes left as they were, since the tables hold a later revision: {outdated:,}")


class _Run:
    def __init__(self, settings: Settings, inputs: Inputs, from_stdin: bool) -> None:
        self._settings = settings
        self._inputs = inputs
        self._from_stdin = from_stdin
        self.failed = 0

    def batches(self, include_text: bool) -> Iterator[list[Found]]:
        """The model is loaded when the first is asked for, so a wrong destination is told at once."""
        pipeline = load_pipeline(self._settings)
        places: deque[str] = deque()
        # Stands in for the Kafka timestamp of a note with no revision. Unlike the clock it gives the same ids in every
        # run, and the later note still stands.
        latest_revision = 0

        def notes() -> Iterator[Note]:
            for note in self._inputs:
                places.append(self._inputs.place)
                yield note

        for batch in batches(notes(), lambda: self._from_stdin and _stdin_is_idle()):
            found: list[Found] = []
            for result in process_isolated(pipeline, batch):
                place = places.popleft()
                if isinstance(result, Raised):
                    self.failed += 1
                    warn(f"{place}: {result.message} (processing_failed)")
                    continue
                latest_revision = max(latest_revision, result.note.revision or 0)
                events = outlines(
                    result,
                    bundle=pipeline.bundle.id,
                    backend=pipeline.backend,
                    timestamp_ms=latest_revision,
                    include_text=include_text,
                )
                found.append((place, events))
            yield found

    def check(self) -> None:
        if self.failed:
            raise NotesieveError(f"{self._inputs.summary()}, and {self.failed:,} gave no result")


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
