"""Runs a user's files through the pipeline, and prints or stores the events that a worker would publish."""

import select
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TypeVar

from notesieve.batches import BATCH_CHARACTERS, batches
from notesieve.consumer.events import Outline, outlines
from notesieve.consumer.isolation import Raised, process_isolated
from notesieve.consumer.parts import Part, ResultTooLarge, in_parts
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool import Pool, Stamped
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.display.card import card, legend
from notesieve.display.output import console, until_output_closes, warn, write_lines
from notesieve.inputs import Inputs
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.settings import Settings

Form = TypeVar("Form")  # in which events leave the process that made them
Render = Callable[[list[Outline]], list[Form]]


def extract_notes(settings: Settings, inputs: Inputs, *, as_json: bool, from_stdin: bool) -> None:
    run = _Run(settings, inputs, from_stdin)
    with until_output_closes():
        if as_json:
            for parts in run.rendered(partial(_as_json, settings.max_record_bytes), settings.include_text):
                write_lines(map(bytes, parts))
        else:
            screen = console()
            for events in run.rendered(_whole, include_text=True):
                for at in range(0, len(events), 2):
                    screen.print(card(events[at : at + 2]))
            screen.print("Key:", legend())
    run.check()
    if not inputs.unreadable and (inputs.skipped or not inputs.notes):
        warn(inputs.summary())


def extract_to(settings: Settings, inputs: Inputs, destination: str, *, from_stdin: bool) -> None:
    """Stores the results at a database's URL, or in a CSV or Parquet file."""
    run = _Run(settings, inputs, from_stdin)
    whole = run.rendered(_whole, settings.include_text)
    if "://" in destination:
        _to_tables(whole, destination)
        outcome = "the tables are current"
    elif (path := Path(destination)).suffix.lower() in (".csv", ".parquet"):
        from notesieve.sink.flat import write_flat

        if inputs.includes(path):
            raise ConfigError(f"--to: {path} is among the files to read, and would be overwritten")
        outcome = f"{write_flat(chain.from_iterable(whole), path):,} rows in {path}"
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


@dataclass(frozen=True, slots=True)
class _Failed:
    why: str


class _Run:
    def __init__(self, settings: Settings, inputs: Inputs, from_stdin: bool) -> None:
        self._settings = settings
        self._inputs = inputs
        self._from_stdin = from_stdin
        self._places: deque[str] = deque()  # of the notes in hand
        self._latest_revision = 0
        self._failed = 0

    def rendered(self, render: Render[Form], include_text: bool) -> Iterator[list[Form]]:
        """Yields events, some notes at a time. The model loads only then, so a wrong destination is told at once."""
        job = partial(_serve_share, render, include_text)
        with closing(Pool(load_pipeline(self._settings), self._settings)) as pool:
            full = max(BATCH_CHARACTERS * pool.size, pool.pipeline.recognizer.batch_characters)
            for batch in batches(self._notes(), lambda: self._from_stdin and _stdin_is_idle(), full):
                if sum(len(note.text) for note in batch) >= BATCH_CHARACTERS:  # less is done before children are up
                    pool.start()
                for outcomes in pool.map(job, [self._stamped(note) for note in batch], Stopwatch()):
                    yield list(self._without_failures(outcomes))

    def check(self) -> None:
        if self._failed:
            raise NotesieveError(f"{self._inputs.summary()}, and {self._failed:,} gave no result")

    def _notes(self) -> Iterator[Note]:
        for note in self._inputs:
            self._places.append(self._inputs.place)
            yield note

    def _stamped(self, note: Note) -> Stamped:
        """Unlike the clock, the latest revision so far gives the same ids in every run, and the later note stands."""
        self._latest_revision = max(self._latest_revision, note.revision or 0)
        return Stamped(note, self._latest_revision)

    def _without_failures(self, outcomes: Sequence[list[Form] | _Failed]) -> Iterator[Form]:
        for outcome in outcomes:
            place = self._places.popleft()
            if isinstance(outcome, _Failed):
                self._failed += 1
                warn(f"{place}: {outcome.why}")
            else:
                yield from outcome


def _serve_share(
    render: Render[Form], include_text: bool, pipeline: Pipeline, notes: Sequence[Stamped], watch: Stopwatch
) -> list[list[Form] | _Failed]:
    """This may run in a child of the pool."""
    outcomes: list[list[Form] | _Failed] = []
    for each, result in zip(notes, process_isolated(pipeline, [each.note for each in notes], watch), strict=True):
        if isinstance(result, Raised):
            outcomes.append(_Failed(f"{result.message} (processing_failed)"))
            continue
        events = outlines(
            result,
            bundle=pipeline.bundle.id,
            backend=pipeline.backend,
            timestamp_ms=each.timestamp_ms,
            include_text=include_text,
        )
        try:
            outcomes.append(render(events))
        except ResultTooLarge as error:
            outcomes.append(_Failed(f"{error} (result_too_large)"))
    return outcomes


def _as_json(max_bytes: int, events: list[Outline]) -> list[bytes | Part]:
    return [part for event in events for part in in_parts(event.head, event.entity_events(), max_bytes)]


def _whole(events: list[Outline]) -> list[ResultEvent]:
    return [event.whole() for event in events]


def _stdin_is_idle() -> bool:
    """A slow pipe's notes should not wait for a batch to fill."""
    try:
        return not select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows can't ask this of a pipe
        return False
