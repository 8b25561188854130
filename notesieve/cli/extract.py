"""`notesieve extract`."""

from notesieve.cli.inputs import DateOrder, Encoding, IdColumn, Paths, Source, TextColumn
from notesieve.cli.options import AsJson, wants_json, with_settings
from notesieve.inputs import Inputs
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import EventSettings, ModelSettings, Settings


@with_settings(ModelSettings, EventSettings)
def extract(
    settings: Settings,
    paths: Paths,
    as_json: AsJson = None,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    source: Source = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
) -> None:
    """Find the entities in files, with no Kafka: the same events that a worker would publish."""
    configure_logging(settings)
    inputs = Inputs(paths, id_column, text_column, source, encoding, date_order)
    from notesieve.extracting import extract_notes

    extract_notes(settings, inputs, as_json=wants_json(as_json), from_stdin="-" in map(str, paths))
    inputs.check()
