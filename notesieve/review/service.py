"""Runs the review service: reads both topics from their start, then serves the page while it follows them."""

import signal
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import datetime

import uvicorn
from confluent_kafka import Consumer, KafkaException, TopicPartition

from notesieve.review.app import create_app
from notesieve.review.feedback import FeedbackWriter
from notesieve.review.ledger import Ledger
from notesieve.shared.encodings.events import RegistryUnavailable
from notesieve.shared.errors import ConfigError
from notesieve.shared.kafka import READER_GROUP, await_broker, create_consumer
from notesieve.shared.logs import get_logger
from notesieve.shared.settings import Settings
from notesieve.subscriber import Subscriber

log = get_logger(__name__)

_POLL_SECONDS = 0.25
_RETRY_SECONDS = 2.0
_EXPIRY_SECONDS = 5.0
_LOOK_SECONDS = 2.0


def serve(settings: Settings, host: str, port: int, password: str | None, since: datetime | None) -> None:
    """Runs until SIGTERM or SIGINT. Call it from the main thread."""
    topics = (settings.audit_topic, settings.feedback_topic)
    with _listen(host, port) as listener:
        await_broker(settings)
        ledger = Ledger(settings, since)
        writer = FeedbackWriter(settings)
        # The subscriber starts before the past is read, so that nothing falls between the two.
        with (
            closing(Subscriber(settings, topics, from_beginning=False)) as subscriber,
            closing(create_consumer(settings, READER_GROUP)) as onlooker,
        ):
            ledger.catch_up()
            app = create_app(ledger, writer, password)
            config = uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=15)
            address = f"[{host}]" if ":" in host else host
            log.info("serving", url=f"http://{address}:{listener.getsockname()[1]}/", password=password is not None)
            steps = zip(_follow(subscriber, ledger), _expire(onlooker, settings.audit_topic, ledger), strict=False)
            _run(uvicorn.Server(config), listener, steps)
    log.info("stopped")


def _follow(subscriber: Subscriber, ledger: Ledger) -> Iterator[None]:
    """Yields after each short step. A record whose schema can't be had yet is kept, and tried again."""
    record = None
    while True:
        try:
            if record is not None:
                ledger.apply(record)
            record = subscriber.poll(_POLL_SECONDS)
        except RegistryUnavailable as error:
            log.warning("registry_waiting", message=str(error))
            time.sleep(_RETRY_SECONDS)
        yield


def _expire(onlooker: Consumer, topic: str, ledger: Ledger) -> Iterator[None]:
    """Yields after each short step. What retention deletes is forgotten, so that a restart changes no figure."""
    while True:
        with suppress(KafkaException):  # the broker is away, and the next look will do
            partitions = onlooker.list_topics(topic, _LOOK_SECONDS).topics[topic].partitions
            places = [TopicPartition(topic, number) for number in partitions]
            ledger.forget_before({at.partition: onlooker.get_watermark_offsets(at, _LOOK_SECONDS)[0] for at in places})
        due = time.monotonic() + _EXPIRY_SECONDS
        while time.monotonic() < due:
            yield


def _run(server: uvicorn.Server, listener: socket.socket, steps: Iterator[object]) -> None:
    """If either the server or the steps fail, both stop: figures that no longer follow the topics would mislead."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, server.handle_exit)
    with ThreadPoolExecutor(1) as pool:
        serving = pool.submit(server.run, [listener])
        try:
            while not serving.done():
                next(steps)
        finally:
            server.should_exit = True
        serving.result()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise ConfigError(f"can't listen on {host}:{port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # asyncio sets it only on sockets that it made
    return listener
