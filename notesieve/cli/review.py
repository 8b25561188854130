"""`notesieve review`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli.options import with_settings
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import EncodingSettings, KafkaSettings, LogSettings, RegistrySettings, Settings

SinceOption = Annotated[
    datetime | None,
    typer.Option(
        parser=datetime.fromisoformat,
        metavar="TIME",
        help="Use the audit events from this time on, as 2026-01-05 or 2026-01-05T10:00Z.",
        show_default="30 days ago",
    ),
]


@with_settings(KafkaSettings, RegistrySettings, EncodingSettings, "audit_topic", "feedback_topic", LogSettings)
def review(
    settings: Settings,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a password.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65_535, help="Of the page and /metrics; 0 takes any.")] = 8080,
    password_file: Annotated[
        Path | None, typer.Option(help="A file with the page's password. Or set NOTESIEVE_REVIEW_PASSWORD.")
    ] = None,
    since: SinceOption = None,
) -> None:
    """Serve the review page, and the audited precision that its answers give."""
    configure_logging(settings)
    from notesieve.review.guard import choose_password

    password = choose_password(host, settings.review_password, password_file)
    from notesieve.review.service import serve

    serve(settings, host, port, password, since)
