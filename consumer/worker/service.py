"""Runs a worker: as the process's one job, with signals, endpoints and deadlines, or in a thread of another program."""

import faulthandler
import os
import signal
import socket
import sys
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.worker.errors import Stalled, WorkerFault
from notesieve.consumer.worker.loop import Worker
from notesieve.shared.endpoints import endpoints
from notesieve.shared.errors import NotesieveError
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.settings import Settings
from notesieve.shared.shadow import shadow_settings

log = get_logger(__name__)

_TICK_SECONDS = 0.25
_HANG_FACTOR = 1.25  # /healthz fails first, so that an orchestrator may act before the worker ends itself
_BACKSTOP_FACTOR = 1.5


class WorkerThread(threading.Thread):
    """A worker's loop has a thread of its own, so that a hang in native code can't keep a signal waiting."""

    def __init__(self, worker: Worker, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.worker = worker
        self._failure: NotesieveError | None = None
        self.start()

    def run(self) -> None:
        try:
            self.worker.run(self.name)
        except NotesieveError as error:
            self._failure = error
        except BaseException as error:  # its message may quote a note
            log.error("worker_raised", **describe(error))
            self._failure = WorkerFault(f"the worker stopped on an unexpected {type(error).__name__}")

    def check(self) -> None:
        """Raises what stopped the worker, if anything has."""
        if self._failure:
            raise self._failure


@contextmanager
def running(settings: Settings, pipeline: Pipeline | None = None) -> Iterator[WorkerThread]:
    """Runs a worker in a thread for the length of the block, with no signals, no port and by default no children."""
    settings = _as_run(settings).model_copy(update={"processes": settings.processes or 1})
    worker = Worker(settings, (lambda: pipeline) if pipeline else None)
    thread = WorkerThread(worker, settings.worker_id or uuid.uuid4().hex)
    try:
        yield thread
    finally:
        worker.stop()
        thread.join(settings.shutdown_timeout)
    thread.check()
    if thread.is_alive():
        raise _late_shutdown(settings)


def serve(settings: Settings) -> None:
    """Runs until SIGTERM or SIGINT. Call it from the main thread."""
    settings = _as_run(settings)
    worker = Worker(settings)
    worker.health.on_loaded = lambda: _wind_backstop(settings)  # the first batch may hang before the next check
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: worker.stop())
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: worker.bundles.reload())
    address, registry = (settings.metrics_host, settings.metrics_port), worker.metrics.registry
    # A shadow may run with the settings of a worker on the same host.
    with endpoints(*address, registry, worker.health, or_any_port=settings.shadow is not None) as port:
        # Only one process on a host can hold the port, and its successor will hold the same one.
        name = settings.worker_id or f"{socket.gethostname()}-{port}"
        log.info("starting", worker=name, group=settings.group, guarantee=settings.guarantee, metrics_port=port)
        thread = WorkerThread(worker, name)
        _supervise(thread, settings)
    thread.check()
    log.info("stopped")


def _as_run(settings: Settings) -> Settings:
    return shadow_settings(settings, settings.shadow) if settings.shadow else settings


def _supervise(thread: WorkerThread, settings: Settings) -> None:
    health = thread.worker.health
    while thread.is_alive():
        if health.model_loaded:
            _wind_backstop(settings)
        if health.silence > settings.batch_timeout * _HANG_FACTOR:
            _abandon(Stalled(f"a batch has hung for {health.silence:.0f} s, and batch_timeout has passed"))
        if health.client_is_stuck:
            _abandon(Stalled("the Kafka client is stuck in a commit, though a broker answers; a restart mends it"))
        if health.must_drop_work and not health.has_started:  # it holds nothing, and loading can't be interrupted
            log.info("stopped")
            _exit(0)
        if health.seconds_stopping > settings.shutdown_timeout:
            _abandon(_late_shutdown(settings))
        thread.join(_TICK_SECONDS)
    faulthandler.cancel_dump_traceback_later()


def _wind_backstop(settings: Settings) -> None:
    """Code that hangs while it holds the interpreter's lock stops the main thread too. This timer needs no lock."""
    faulthandler.dump_traceback_later(settings.batch_timeout * _BACKSTOP_FACTOR, exit=True)


def _late_shutdown(settings: Settings) -> Stalled:
    return Stalled(f"could not stop within {settings.shutdown_timeout:g} s; what was not committed will be read again")


def _abandon(error: Stalled) -> NoReturn:
    log.error("stalled", **describe(error))
    _exit(error.exit_status)


def _exit(status: int) -> NoReturn:
    """Leaves at once: an orderly exit would wait for the thread that is busy."""
    sys.stderr.flush()
    os._exit(status)
