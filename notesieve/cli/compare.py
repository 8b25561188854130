"""`notesieve compare`."""

import json
from typing import Annotated

import typer

from notesieve.cli.options import with_settings
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import KafkaSettings, RegistrySettings, Settings

_RUN = "production, a shadow's name, or a file of the JSON Lines of extract or tail; - is standard input."


@with_settings(KafkaSettings, RegistrySettings, "strong_topic", "weak_topic")
def compare(
    settings: Settings,
    before: Annotated[str, typer.Argument(help=f"A run: {_RUN}")],
    after: Annotated[str, typer.Argument(help="The run to hold against it.")],
    examples: Annotated[
        int, typer.Option(min=0, help="Show so many of each type and kind of change. They are patient data.")
    ] = 0,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object instead of tables.")] = False,
) -> None:
    """Show by type what one run gained, lost and changed against another, on the notes that both have."""
    configure_logging(settings)
    from notesieve.comparison import report, runs, terminal
    from notesieve.display.output import console, printable, until_output_closes, write_lines

    if before == after == runs.STDIN:
        raise ConfigError("only one run can come from standard input")
    found = report.compare(before, after, settings, examples)
    with until_output_closes():
        if as_json:
            write_lines([json.dumps(found.as_json()).encode()])
        else:
            console().print(terminal.rendered(found))
    if problems := list(report.problems(found)):
        raise NotesieveError(printable(" | ".join(problems)))
