"""`notesieve extract`."""

from typing import Annotated

import typer

from notesieve.cli.inputs import DateOrder, Encoding, IdColumn, Paths, Source, TextColumn
from notesieve.cli.options import AsJson, wants_json, with_settings
from notesieve.inputs import Inputs
from notesieve.shared.errors import ConfigError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import EventSettings, ModelSettings, PoolSettings, Settings

To = Annotated[
    str | None,
    typer.Option(
        metavar="URL|FILE",
        help="Store the results at sqlite:///FILE or postgresql://USER@HOST/DATABASE, or in FILE.csv or FILE.parquet.",
        show_default=False,
    ),
]


@with_settings(ModelSettings, PoolSettings, EventSettings)
def extract(
    settings: Settings,
    paths: Paths,
    as_json: AsJson = None,
    to: To = None,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    source: Source = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
) -> None:
    """Find the entities in files, with no Kafka: the same events that a worker would publish."""
    configure_logging(settings)
    if to is not None and as_json is not None:
        raise ConfigError("--to stores the results and prints none, so leave out --json and --pretty")
    inputs = Inputs(paths, id_column, text_column, source, encoding, date_order)
    from notesieve.extracting import extract_notes, extract_to

    from_stdin = "-" in map(str, paths)
    if to is None:
        extract_notes(settings, inputs, as_json=wants_json(as_json), from_stdin=from_stdin)
    else:
        extract_to(settings, inputs, to, from_stdin=from_stdin)
    inputs.check()
