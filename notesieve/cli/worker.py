"""`notesieve worker`."""

import os
import signal

from notesieve.cli.options import with_settings
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import (
    AvroNoteSettings,
    EncodingSettings,
    EventSettings,
    GroupSettings,
    KafkaSettings,
    LogSettings,
    ModelSettings,
    RegistrySettings,
    Settings,
    TopicSettings,
    WorkerSettings,
)


@with_settings(
    KafkaSettings,
    GroupSettings,
    TopicSettings,
    ModelSettings,
    EventSettings,
    RegistrySettings,
    EncodingSettings,
    AvroNoteSettings,
    WorkerSettings,
    LogSettings,
)
def worker(settings: Settings) -> None:
    """Run the service: notes in from Kafka, strong and weak entities out."""
    for number in (signal.SIGTERM, signal.SIGINT):  # until `serve` takes them over, there is nothing to finish
        signal.signal(number, lambda *_: os._exit(0))
    configure_logging(settings)
    from notesieve.consumer.worker import serve

    serve(settings)
