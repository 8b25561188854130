"""`notesieve produce`: files, folders, a pipe or an MLLP port into the notes topic."""

import signal
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from notesieve.cli import inputs
from notesieve.cli.options import with_settings
from notesieve.display.output import warn
from notesieve.inputs import InputError, Inputs
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.settings import (
    AvroNoteSettings,
    EncodingSettings,
    KafkaSettings,
    LogSettings,
    RegistrySettings,
    Settings,
)

if TYPE_CHECKING:
    from notesieve.producer.backfill import Backfill
    from notesieve.producer.mllp.listener import Limits
    from notesieve.shared.events import Note
    from notesieve.shared.feeds.columns import ReadOptions

_MLLP_DELIVERY_SECONDS = 20  # interface engines commonly wait 30 for an answer
_mllp_option = partial(typer.Option, rich_help_panel="MLLP")


@with_settings(KafkaSettings, RegistrySettings, EncodingSettings, AvroNoteSettings, "notes_topic", LogSettings)
def produce(
    settings: Settings,
    paths: inputs.OptionalPaths = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the notes as JSON Lines; send nothing.")] = False,
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Send old notes, which never win over what has come live.")
    ] = False,
    id_column: inputs.IdColumn = None,
    text_column: inputs.TextColumn = None,
    source: inputs.Source = None,
    encoding: inputs.Encoding = None,
    date_order: inputs.DateOrder = None,
    mllp: Annotated[
        str | None, _mllp_option(metavar="[HOST:]PORT", help="Listen for HL7 v2. With no host, on loopback.")
    ] = None,
    max_frame_bytes: Annotated[int, _mllp_option(min=1, max=64 * 2**20, help="The largest message.")] = 32 * 2**20,
    idle_timeout: Annotated[float, _mllp_option(min=0.1, help="Seconds until a silent sender is dropped.")] = 600,
    max_connections: Annotated[int, _mllp_option(min=1, help="Connections open at once.")] = 32,
    tls_cert: Annotated[Path | None, _mllp_option(help="A PEM certificate chain, which turns TLS on.")] = None,
    tls_key: Annotated[Path | None, _mllp_option(help="Its private key, if in a file of its own.")] = None,
    tls_client_ca: Annotated[Path | None, _mllp_option(help="Admit only senders that this CA has certified.")] = None,
) -> None:
    """Send notes to Kafka, from files, folders, standard input or an MLLP port."""
    if not tls_cert and (tls_key or tls_client_ca):
        raise ConfigError("--tls-key and --tls-client-ca need --tls-cert")
    if mllp is None and not paths:
        raise ConfigError("give files, folders or - to read, or --mllp PORT to listen")
    if mllp is not None and (paths or dry_run):
        raise ConfigError("--mllp goes with neither paths nor --dry-run: a sender is answered only for what Kafka has")
    if backfill and (mllp is not None or dry_run):
        raise ConfigError("--backfill goes with neither --mllp nor --dry-run: it ranks files against what Kafka has")
    notes = Inputs(paths or [], id_column, text_column, source, encoding, date_order)
    if mllp is not None:
        from notesieve.producer.mllp.listener import Limits

        limits = Limits(max_frame_bytes, idle_timeout, max_connections)
        _listen(settings, mllp, notes.options, limits, (tls_cert, tls_key, tls_client_ca))
    elif dry_run:
        _print(notes)
    else:
        _send(notes, settings, backfill)


def _print(notes: Inputs) -> None:
    controls = {code: f"\\u{code:04x}" for code in range(0x7F, 0xA0)}  # JSON allows them, and terminals obey them
    for note in notes:
        line = note.model_dump_json()
        sys.stdout.buffer.write(f"{line if line.isascii() else line.translate(controls)}\n".encode())
    sys.stdout.flush()
    notes.check()
    warn(notes.summary())


def _send(notes: Inputs, settings: Settings, as_backfill: bool) -> None:
    from notesieve.producer.backfill import BACKFILL_HEADER
    from notesieve.producer.publisher import NoteRefused, Publisher

    failures: list[NotesieveError] = []
    outages: list[NotesieveError] = []
    delivered = 0

    def confirm(place: str, error: NotesieveError | None) -> None:
        nonlocal delivered
        if isinstance(error, NoteRefused):
            warn(f"{place}: {error}")
        if error:
            (failures if isinstance(error, NoteRefused) else outages).append(error)
        else:
            delivered += 1

    with Publisher(settings) as publisher:
        backfill = _backfill(settings) if as_backfill else None
        for note in _with_progress(notes):
            if backfill:
                for old, key in backfill.rank(note):
                    publisher.send(old, partial(confirm, notes.place), key=key, header=BACKFILL_HEADER)
            else:
                publisher.send(note, partial(confirm, notes.place))
            if outages:
                break
    outranked = f"; a live note outranks {backfill.outranked:,}" if backfill and backfill.outranked else ""
    warn(f"{notes.summary()}; Kafka confirmed {delivered:,} on {settings.notes_topic}{outranked}")
    if outages:
        raise outages[0]
    if failures or notes.unreadable:
        raise InputError("not every note was sent; the lines above say why")


def _backfill(settings: Settings) -> "Backfill":
    from notesieve.producer.backfill import Backfill
    from notesieve.shared.encodings.events import open_registry
    from notesieve.shared.feeds.avro import AvroNotes
    from notesieve.shared.kafka import read_to_end

    registry = open_registry(settings)
    avro = AvroNotes(registry.schema, settings) if registry else None
    backfill = Backfill(read_to_end(settings, [settings.notes_topic]), avro)
    if backfill.unread_avro:
        advice = "give --schema-registry and the --avro options that the workers have"
        warn(f"Avro records on {settings.notes_topic} that could not be read: {backfill.unread_avro:,}; {advice}")
    return backfill


def _with_progress(notes: Inputs) -> Iterator["Note"]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task = progress.add_task("0 notes", total=notes.total_bytes)
        for note in notes:
            progress.update(task, completed=notes.read_bytes, description=f"{notes.notes:,} notes")
            yield note


def _listen(
    settings: Settings,
    address: str,
    options: "ReadOptions",
    limits: "Limits",
    tls_files: tuple[Path | None, Path | None, Path | None],
) -> None:
    from notesieve.producer.mllp.acknowledgements import Answer, deliver
    from notesieve.producer.mllp.listener import Listener, parse_address, tls_context
    from notesieve.producer.publisher import Publisher
    from notesieve.shared.logs import configure_logging

    def answer(message: bytes) -> Answer:
        outcome = deliver(message, publisher, options)
        if publisher.fatal:  # exit, so that a supervisor starts us afresh
            listener.stop()
        return outcome

    configure_logging(settings)
    certificate, key, client_ca = tls_files
    place, tls = parse_address(address), tls_context(certificate, key, client_ca) if certificate else None
    with Publisher(settings, _MLLP_DELIVERY_SECONDS) as publisher:
        listener = Listener(place, answer, limits, tls)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: listener.stop())
        listener.serve()
    if publisher.fatal:
        raise publisher.fatal
