"""`notesieve dead-letters`."""

import json
import sys
from enum import StrEnum
from typing import Annotated, get_args

import typer

from notesieve.cli.options import with_settings
from notesieve.display.output import printable
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import GroupSettings, KafkaSettings, RegistrySettings, Settings


class Action(StrEnum):
    LIST = "list"
    REPLAY = "replay"


@with_settings(KafkaSettings, RegistrySettings, GroupSettings, "notes_topic", "dead_topic")
def dead_letters(
    settings: Settings,
    action: Annotated[
        Action, typer.Argument(help="replay sends back those that were not replayed before.")
    ] = Action.LIST,
    reason: Annotated[list[str] | None, typer.Option(help="Only those with this reason. May be repeated.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="List whole letters, with ids and note text.")] = False,
) -> None:
    """List the records that gave no result, or send them back to the notes topic once their cause is mended."""
    configure_logging(settings.model_copy(update={"log_format": "text", "log_level": "warning"}))
    from notesieve.shared.feeds import Reason
    from notesieve.shared.stream_events import WorkerReason

    known = sorted({*get_args(Reason), *get_args(WorkerReason)})
    if not set(reason or ()) <= set(known):
        raise ConfigError(f"--reason takes one of: {', '.join(known)}")
    if action is Action.REPLAY:
        _replay(settings, reason or [])
    else:
        _list(settings, reason or [], as_json)


def _list(settings: Settings, reasons: list[str], as_json: bool) -> None:
    from notesieve.consumer.worker.replay import list_dead_letters

    listed = waiting = 0
    for entry in list_dead_letters(settings):
        letter = entry.letter
        if reasons and letter.reason not in reasons:
            continue
        listed += 1
        waiting += not entry.replayed
        if as_json:
            print(json.dumps(letter.model_dump(mode="json") | {"replayed": entry.replayed}))
        else:
            place = f"{letter.origin.partition}:{letter.origin.offset}"
            state = "replayed" if entry.replayed else "waiting"
            print(printable(f"{place:<12} {state:<9} {letter.reason:<22} {letter.message}"))
    print(f"Dead letters: {listed}, of which waiting: {waiting}.", file=sys.stderr)


def _replay(settings: Settings, reasons: list[str]) -> None:
    from notesieve.consumer.worker.replay import replay

    outcome = replay(settings, reasons)
    print(f"Records sent back to {settings.notes_topic}: {outcome.sent}.", file=sys.stderr)
    if outcome.gone:
        places = ", ".join(f"{origin.partition}:{origin.offset}" for origin in outcome.gone)
        raise NotesieveError(f"too large for their letters and deleted by retention, so the feed must resend: {places}")
