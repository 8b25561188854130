"""Sends the notes of a user's files to Kafka, or prints what would be sent."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from rich.console import Console
from rich.progress import Progress

from notesieve.display.output import until_output_closes, warn, write_lines
from notesieve.inputs import InputError, Inputs
from notesieve.producer.backfill import BACKFILL_HEADER, Backfill
from notesieve.producer.publisher import NoteRefused, Publisher
from notesieve.shared.encodings.events import open_registry
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.kafka import read_to_end
from notesieve.shared.settings import Settings

_CONTROLS = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}  # JSON allows them, and terminals obey them


@dataclass(slots=True)
class _Answers:
    """This is what Kafka has said of the notes so far."""

    confirmed: int = 0
    refused: int = 0
    outage: NotesieveError | None = None  # the first failure for which no note is to blame

    def take(self, place: str, error: NotesieveError | None) -> None:
        if error is None:
            self.confirmed += 1
        elif isinstance(error, NoteRefused):
            self.refused += 1
            warn(f"{place}: {error}")
        else:
            self.outage = self.outage or error


def print_notes(notes: Inputs) -> None:
    lines = (note.model_dump_json() for note in notes)
    with until_output_closes():
        write_lines((line if line.isascii() else line.translate(_CONTROLS)).encode() for line in lines)
    notes.check()
    warn(notes.summary())


def send_notes(notes: Inputs, settings: Settings, *, as_backfill: bool) -> None:
    answers = _Answers()
    with Publisher(settings) as publisher:
        backfill = _backfill(settings) if as_backfill else None
        for note in _with_progress(notes):
            confirm = partial(answers.take, notes.place)
            if backfill:
                for old, key in backfill.rank(note):
                    publisher.send(old, confirm, key=key, header=BACKFILL_HEADER)
            else:
                publisher.send(note, confirm)
            if answers.outage:
                break
    outranked = f"; a live note outranks {backfill.outranked:,}" if backfill and backfill.outranked else ""
    warn(f"{notes.summary()}; Kafka confirmed {answers.confirmed:,} on {settings.notes_topic}{outranked}")
    if answers.outage:
        raise answers.outage
    if answers.refused or notes.unreadable:
        raise InputError("not every note was sent; the lines above say why")


def _backfill(settings: Settings) -> Backfill:
    registry = open_registry(settings)
    avro = AvroNotes(registry.schema, settings) if registry else None
    backfill = Backfill(read_to_end(settings, [settings.notes_topic]), avro)
    if backfill.unread_avro:
        advice = "give --schema-registry and the --avro options that the workers have"
        warn(f"Avro records on {settings.notes_topic} that could not be read: {backfill.unread_avro:,}; {advice}")
    return backfill


def _with_progress(notes: Inputs) -> Iterator[Note]:
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task("0 notes", total=notes.total_bytes)
        for note in notes:
            progress.update(task, completed=notes.read_bytes, description=f"{notes.notes:,} notes")
            yield note
