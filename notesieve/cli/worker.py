"""`notesieve worker`."""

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
    PoolSettings,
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
    PoolSettings,
    EventSettings,
    RegistrySettings,
    EncodingSettings,
    AvroNoteSettings,
    WorkerSettings,
    LogSettings,
)
def worker(settings: Settings) -> None:
    """Run the service: notes in from Kafka, strong and weak entities out."""
    configure_logging(settings)
    from notesieve.consumer.worker import serve

    serve(settings)
