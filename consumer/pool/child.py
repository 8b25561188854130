"""The talk with a child process has two ends: `Child` is the main process's, and `main` is the child's.

A child is a new interpreter, since threads and CUDA don't survive a fork. It is started as a plain command, since
`multiprocessing` would run the user's script again in it.
"""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.arrays import Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.windows import Windows
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import BackendError, NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.logs import configure_logging
from notesieve.shared.settings import Settings

COMMAND = (sys.executable, "-P", "-c", f"from {__name__} import main; main()")
_EXIT_SECONDS = 10.0  # for a child that has closed its connection
_ONE_THREAD = {"TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Stamped(NamedTuple):
    note: Note
    timestamp_ms: int  # of its record, or what stands in for that


Outcome = TypeVar("Outcome")
Job = Callable[[Pipeline, Sequence[Stamped], Stopwatch], Outcome]


class Child:
    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self._pipeline = pipeline
        try:
            self._connection, theirs = Pipe()
            with theirs, _signals_blocked():
                self._process = subprocess.Popen(
                    [*COMMAND, str(theirs.fileno())],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path)},
                )
        except OSError as error:
            raise BackendError(f"can't start a child process ({error.strerror}); give fewer processes") from None
        with self._talking():
            self._connection.send((settings, pipeline.bundle.folder, pipeline.backend))

    def await_ready(self) -> None:
        with self._talking():
            if self._receive() != _identity(self._pipeline):
                raise NotesieveError("the bundle, the terms, the rules or the vocabulary changed while they were read")

    def run(self, job: Job[Outcome], notes: Sequence[Stamped], watch: Stopwatch) -> tuple[Outcome, dict[str, float]]:
        """Returns the job's outcome and the child's seconds by stage. Meanwhile it encodes the child's windows."""
        with self._talking():
            self._connection.send((job, notes))
            while isinstance(message := self._receive(), Windows):
                self._connection.send(self._pipeline.recognizer.encoder.logits(message, watch))
        outcome, seconds = message
        del seconds["encode"]  # the child only waited, and the encoder counts its own time
        return outcome, seconds

    def kill(self) -> None:
        with self._process:  # closes its input, and waits
            self._process.kill()

    def _receive(self) -> Any:
        if isinstance(message := self._connection.recv(), NotesieveError):
            raise message
        return message

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError):
            try:
                status = self._process.wait(_EXIT_SECONDS)
            except subprocess.TimeoutExpired:  # it lives, so the fault was in the connection
                self.kill()
                raise BackendError("the connection to a child process failed; give fewer processes") from None
            how = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
            raise BackendError(f"a child process {how}; if memory ran out, give fewer processes") from None
        except BaseException:
            self.kill()  # it may be waiting for logits, and would take the next job for them
            raise


def main() -> None:
    _die_with_parent()
    with suppress(EOFError, ConnectionError), Connection(int(sys.argv[1])) as connection:
        settings, folder, backend = connection.recv()
        configure_logging(settings)  # before any note arrives, as Python's own traceback could quote it
        try:
            pipeline = _load(settings, folder, _ParentsEncoder(backend, connection))
            connection.send(_identity(pipeline))
            while True:
                job, notes = connection.recv()
                watch = Stopwatch()
                connection.send((job(pipeline, notes, watch), watch.seconds))
        except NotesieveError as error:
            connection.send(error)


@dataclass(frozen=True, slots=True)
class _ParentsEncoder:
    name: str
    connection: Connection

    def logits(self, windows: Windows) -> Floats:
        self.connection.send(windows)
        logits: Floats = self.connection.recv()
        return logits


def _load(settings: Settings, folder: Path, backend: _ParentsEncoder) -> Pipeline:
    bundle = Bundle.open(folder)
    annotators = Annotators.load(
        settings.context_rules, terms=settings.terms, vocabulary=settings.vocabulary, labels=bundle.labels
    )
    return Pipeline(bundle, backend, annotators, cache_megabytes=0, strong_paths=settings.strong_paths)


def _identity(pipeline: Pipeline) -> tuple[str, str]:
    return pipeline.bundle.id, pipeline.annotators.digest


@contextmanager
def _signals_blocked() -> Iterator[None]:
    """A child inherits the block, so a signal to the whole group is left to the main process from the first moment."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _die_with_parent() -> None:
    """Standard input closes when the parent ends. Linux then sends SIGIO, which ends even a child that hangs."""
    import fcntl  # which Windows lacks

    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
