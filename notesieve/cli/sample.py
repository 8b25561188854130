"""`notesieve sample`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli.inputs import DateOrder, Encoding, IdColumn, Paths, Source, TextColumn
from notesieve.cli.options import with_settings
from notesieve.inputs import Inputs
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import Settings


class Tool(StrEnum):
    LABEL_STUDIO = "label-studio"
    BRAT = "brat"


@with_settings("bundle", "terms", "device", "backend", "threads")
def sample(
    settings: Settings,
    paths: Paths,
    out: Annotated[Path, typer.Option(help="A new folder for the sample. It will hold patient data.")],
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many notes to draw.")] = 100,
    tool: Annotated[Tool, typer.Option("--format", help="The labelling tool.")] = Tool.LABEL_STUDIO,
    seed: Annotated[int, typer.Option(help="The same seed draws the same notes.")] = 0,
    blank: Annotated[
        bool, typer.Option("--blank", help="Fill in no entities, so that scores on these notes are fair.")
    ] = False,
    exclude: Annotated[
        list[Path] | None,
        typer.Option(help="An earlier sample's folder. Its notes and its patients are left out. Repeat it for more."),
    ] = None,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    source: Source = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
) -> None:
    """Draw notes at random for Label Studio or brat, with the model's entities filled in for people to correct."""
    configure_logging(settings)
    inputs = Inputs(paths, id_column, text_column, source, encoding, date_order)
    from notesieve.labelling.export import Request, export_sample

    export_sample(settings, inputs, Request(count, tool, out, seed, blank, exclude or ()))
    inputs.check()
