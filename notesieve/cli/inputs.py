"""The commands that take notes share these flags."""

from pathlib import Path
from typing import Annotated

import typer

from notesieve.inputs import Order

_PANEL = "Input"
PATHS_HELP = (
    "Files, folders or - for standard input: JSON, JSON Lines, CSV, Excel, text, HL7 v2, FHIR, C-CDA, HTML, RTF, PDF "
    "or Word."
)

Paths = Annotated[list[Path], typer.Argument(help=PATHS_HELP, show_default=False)]
OptionalPaths = Annotated[list[Path] | None, typer.Argument(help=PATHS_HELP, show_default=False)]
IdColumn = Annotated[str | None, typer.Option(help="The column or JSON key of the note's id.", rich_help_panel=_PANEL)]
TextColumn = Annotated[str | None, typer.Option(help="The column or JSON key of the text.", rich_help_panel=_PANEL)]
Source = Annotated[
    str | None, typer.Option(help="The feed's name: the source of notes that name none.", rich_help_panel=_PANEL)
]
Encoding = Annotated[
    str | None,
    typer.Option(help="The files' encoding, if it isn't UTF-8, UTF-16 or Windows-1252.", rich_help_panel=_PANEL),
]
DateOrder = Annotated[Order | None, typer.Option(help="How to read a date like 01/02/2026.", rich_help_panel=_PANEL)]
