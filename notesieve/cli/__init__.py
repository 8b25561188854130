"""The `notesieve` command. Each module holds one command, and leaves its heavy imports until that command runs."""

import sys
from typing import Annotated

import typer

from notesieve.cli import (
    adapt,
    assertions,
    compare,
    dead_letters,
    demo,
    evaluate,
    extract,
    fit,
    produce,
    review,
    sample,
    sink,
    tail,
    topics,
    train,
    vocabulary,
    worker,
)
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.light import install_advice

# Typer's own tracebacks can show local variables, and so a note's text.
app = typer.Typer(
    help="Clinical NER on a Kafka stream, with a strong or weak verdict for every entity.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    extract.extract,
    produce.produce,
    worker.worker,
    sink.sink,
    tail.tail,
    compare.compare,
    topics.topics,
    dead_letters.dead_letters,
    sample.sample,
    adapt.adapt,
    train.train,
    fit.fit,
    evaluate.evaluate,
    review.review,
    review.suggest_terms,
    vocabulary.vocabulary,
):
    app.command()(command)
app.add_typer(assertions.app, name="assertions")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"notesieve {version('notesieve')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Holds the flags that come before a command."""


def main(commands: typer.Typer = app) -> None:
    try:
        commands()
    except (NotesieveError, ModuleNotFoundError) as error:
        failure = ConfigError(advice) if (advice := install_advice(error)) else error
        if not isinstance(failure, NotesieveError):
            raise
        print(f"notesieve: {failure}", file=sys.stderr)
        sys.exit(failure.exit_status)
