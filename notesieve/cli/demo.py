"""`notesieve demo`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from notesieve.cli.inputs import DateOrder, Encoding, IdColumn, OptionalPaths, Source, TextColumn
from notesieve.cli.options import with_settings
from notesieve.demo import NOTES
from notesieve.inputs import Inputs
from notesieve.shared.errors import NotesieveError
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import KafkaSettings, ModelSettings, Settings


@with_settings(KafkaSettings, "guarantee", ModelSettings)
def demo(
    settings: Settings,
    paths: OptionalPaths = None,
    svg: Annotated[Path | None, typer.Option(metavar="FILE", help="Also save what is shown as a picture.")] = None,
    id_column: IdColumn = None,
    text_column: TextColumn = None,
    source: Source = None,
    encoding: Encoding = None,
    date_order: DateOrder = None,
) -> None:
    """Stream a dozen invented notes, or your own files, through producer, worker and subscriber.

    With no --bootstrap-servers it needs no Kafka: it uses librdkafka's built-in broker.
    """
    quiet = {} if "log_level" in settings.model_fields_set else {"log_level": "error"}
    configure_logging(settings.model_copy(update={"log_format": "text", **quiet}))
    inputs = Inputs(paths or [NOTES], id_column, text_column, source, encoding, date_order)
    from notesieve.demo import picture
    from notesieve.demo.show import show_demo
    from notesieve.display.output import console, until_output_closes

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the demo's topics are deleted then too
    screen, failed = console(), 0
    if svg:
        screen.record, screen.width = True, picture.WIDTH
    with until_output_closes():
        failed = show_demo(settings, inputs, screen, invented=not paths)
    if svg:
        picture.save_picture(screen, svg)
    if failed:
        raise NotesieveError(f"{inputs.summary()}, and {failed:,} gave no result")
    inputs.check()
