"""Runs a listener as the process's one job."""

import signal
import ssl

from notesieve.producer.mllp.acknowledgements import Answer, deliver
from notesieve.producer.mllp.listener import Limits, Listener
from notesieve.producer.publisher import Publisher
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.settings import Settings

_DELIVERY_SECONDS = 20  # interface engines commonly wait 30 for an answer


def listen(
    settings: Settings, options: ReadOptions, address: tuple[str, int], limits: Limits, tls: ssl.SSLContext | None
) -> None:
    """Answer senders until SIGTERM or SIGINT. Call it from the main thread."""

    def answer(message: bytes) -> Answer:
        outcome = deliver(message, publisher, options)
        if publisher.fatal:  # exit, so that a supervisor starts us afresh
            listener.stop()
        return outcome

    with Publisher(settings, _DELIVERY_SECONDS) as publisher:
        listener = Listener(address, answer, limits, tls)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: listener.stop())
        listener.serve()
    if publisher.fatal:
        raise publisher.fatal
