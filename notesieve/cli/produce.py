"""`notesieve produce`: files, folders, a pipe or an MLLP port into the notes topic."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli import inputs
from notesieve.cli.options import with_settings
from notesieve.inputs import Inputs
from notesieve.shared.errors import ConfigError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import (
    AvroNoteSettings,
    EncodingSettings,
    KafkaSettings,
    LogSettings,
    RegistrySettings,
    Settings,
)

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
    if mllp is None:
        from notesieve.producing import print_notes, send_notes

        if dry_run:
            print_notes(notes)
        else:
            send_notes(notes, settings, as_backfill=backfill)
        return
    from notesieve.producer.mllp.listener import Limits, parse_address, tls_context
    from notesieve.producer.mllp.service import listen

    configure_logging(settings)
    address, limits = parse_address(mllp), Limits(max_frame_bytes, idle_timeout, max_connections)
    tls = tls_context(tls_cert, tls_key, tls_client_ca) if tls_cert else None
    listen(settings, notes.options, address, limits, tls)
