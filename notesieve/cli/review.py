"""`notesieve review` and `notesieve suggest-terms`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli.corpus_options import tell
from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError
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


@with_settings("bundle", KafkaSettings, RegistrySettings, "audit_topic", "feedback_topic")
def suggest_terms(
    settings: Settings,
    out: Annotated[Path, typer.Option(help="The new CSV file, which --terms reads.")],
    min_reviews: Annotated[int, typer.Option(min=1, help="The reviews that must ask for a term.")] = 1,
    since: SinceOption = None,
) -> None:
    """Write the reviewers' corrections as suggested site terms."""
    from notesieve.consumer.bundle import Bundle
    from notesieve.repair import terms
    from notesieve.repair.reviews import read_snapshot

    if out.exists():
        raise ConfigError(f"{out} exists, and may be in use: give a new file as --out")
    labels = Bundle.open(settings.bundle).labels
    snapshot = read_snapshot(settings, since)
    suggestions = terms.suggest_terms(snapshot, labels, min_reviews)
    terms.write_terms(out, suggestions.terms)
    tell(f"Reviews: {len(snapshot.answers):,}. Suggested terms: {len(suggestions.terms):,}.")
    for reason, count in suggestions.held_back.items():
        tell(f"Held back, as {reason}: {count:,}.")
    tell(f"Wrote {out}, which holds words from notes. Read it through before you serve it with --terms.")
