"""Runs a sink as the process's one job: sessions, one after another, with signals and endpoints."""

import gc
import signal
import time
from contextlib import closing

from notesieve.shared.encodings.events import RegistryUnavailable
from notesieve.shared.endpoints import endpoints
from notesieve.shared.kafka import await_broker
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.topic_id import TopicReplaced
from notesieve.sink.database import Database, Unavailable
from notesieve.sink.metrics import Health, Metrics
from notesieve.sink.offsets import Displaced
from notesieve.sink.session import Session

log = get_logger(__name__)

_RETRY_SECONDS = 1.0
# A batch is tens of thousands of objects with no cycles. By default, looking for some takes a third of the time.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def serve(settings: Settings, url: str, port: int, stop_at_end: bool) -> None:
    """Runs until SIGTERM or SIGINT, or with `stop_at_end` until it has caught up. Call it from the main thread."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    health = Health(settings.batch_timeout)
    metrics = Metrics(health)

    def stop(number: int, _frame: object) -> None:
        health.stopping = True
        signal.signal(number, signal.SIG_DFL)  # a second signal kills, which is safe at any moment

    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    with closing(Database(url)) as database, endpoints(settings.metrics_host, port, metrics.registry, health) as port:
        log.info("starting", metrics_port=port)
        while not health.stopping:
            health.beat()
            try:
                _one_session(settings, database, metrics, health, stop_at_end)
                break
            except (Unavailable, RegistryUnavailable, Displaced) as error:
                if stop_at_end:  # a job that runs on a schedule should fail, not wait
                    raise
                health.problem = str(error)
                log.warning("retrying", **describe(error))
            except TopicReplaced:
                health.problem = "a result topic was replaced"
            metrics.retries.inc()
            gc.collect()  # a session and its consumer refer to each other, and its clients hold sockets until freed
            time.sleep(_RETRY_SECONDS)
    log.info("stopped")


def _one_session(settings: Settings, database: Database, metrics: Metrics, health: Health, stop_at_end: bool) -> None:
    # The group is named after the tables. Sinks of two databases in one group would each get half the results.
    group = f"{settings.group}.sink.{database.prepare()}"
    await_broker(settings, cancelled=lambda: health.stopping)
    if not health.stopping:
        log.info("joining", group=group)
        with closing(Session(settings, group, database, metrics, health)) as session:
            session.run(stop_at_end)
