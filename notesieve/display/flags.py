"""The flag that chooses between cards and JSON Lines."""

import sys
from typing import Annotated

import typer

AsJson = Annotated[
    bool | None,
    typer.Option(
        "--json/--pretty",
        help="JSON Lines, or cards for people. Default: cards on a terminal, else JSON Lines.",
        show_default=False,
    ),
]


def wants_json(flag: bool | None) -> bool:
    return not sys.stdout.isatty() if flag is None else flag
