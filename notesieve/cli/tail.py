"""`notesieve tail`."""

from enum import StrEnum
from typing import Annotated

import typer

from notesieve.cli.options import AsJson, wants_json, with_settings
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import KafkaSettings, RegistrySettings, Settings


class Only(StrEnum):
    STRONG = "strong"
    WEAK = "weak"


@with_settings(KafkaSettings, RegistrySettings, "strong_topic", "weak_topic")
def tail(
    settings: Settings,
    from_beginning: Annotated[bool, typer.Option("--from-beginning", help="Start at the oldest event.")] = False,
    stop_at_end: Annotated[
        bool, typer.Option("--stop-at-end", help="Read what the topics hold now, from the oldest event, and stop.")
    ] = False,
    only: Annotated[Only | None, typer.Option(help="Read one topic.", show_default=False)] = None,
    as_json: AsJson = None,
) -> None:
    """Follow the strong and the weak topic. Shows committed events only, and disturbs no consumer group."""
    configure_logging(settings)
    from notesieve.tailing import tail_topics

    tail_topics(
        settings,
        [only.value] if only else ["strong", "weak"],
        from_beginning=from_beginning,
        stop_at_end=stop_at_end,
        as_json=wants_json(as_json),
    )
