"""`notesieve worker`."""

from notesieve.cli.options import with_settings
from shared.logs import configure_logging
from shared.settings import (
    EventSettings,
    GroupSettings,
    KafkaSettings,
    LogSettings,
    ModelSettings,
    Settings,
    TopicSettings,
    WorkerSettings,
)


@with_settings(KafkaSettings, GroupSettings, TopicSettings, ModelSettings, EventSettings, WorkerSettings, LogSettings)
def worker(settings: Settings) -> None:
    """Run the service: notes in from Kafka, strong and weak entities out."""
    configure_logging(settings)
    from consumer.worker import serve

    serve(settings)
