"""Spreads the host's side of the pipeline over several processes, around the one encoder and cache of this one.

    main process                       each child
    notes ── a share of them ────────► segments, tokens
    cache, encoder ◄──────── windows ─┘
          └─ logits ─────────────────► spans, verdicts, annotators, events
    in order ◄────────── their bytes ─┘

A note's result doesn't depend on its batch-mates, so it doesn't matter which process serves it.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from queue import SimpleQueue

from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.pool.child import Child, Job, Outcome, Stamped
from notesieve.consumer.pool.sizes import LONG_CHARACTERS, default_processes, shares
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.errors import ConfigError, NotesieveError
from notesieve.shared.logs import describe, get_logger
from notesieve.shared.settings import Settings

__all__ = ["Pool", "Stamped"]

log = get_logger(__name__)

_CHECKPOINT_SECONDS = 0.1


class Pool:
    """Until it is started, and with a size of 1, it does all work in this process."""

    def __init__(self, pipeline: Pipeline, settings: Settings) -> None:
        self.pipeline = pipeline
        self.size = settings.processes or default_processes(settings.threads, on_gpu="cuda" in pipeline.backend)
        self._settings = settings
        self._children: list[Child] = []
        self._idle: SimpleQueue[Child] = SimpleQueue()
        self._threads = ThreadPoolExecutor(self.size, thread_name_prefix="pool")  # one to wait on each child

    def start(self) -> None:
        """Returns when the children are ready. If they can't, a pool of the default size does without."""
        if self._children or self.size == 1:
            return
        try:
            _refuse_pipes(self._settings)
            for _ in range(self.size):
                self._children.append(Child(self.pipeline, self._settings))
            for child in self._children:
                child.await_ready()
                self._idle.put(child)
        except NotesieveError as error:  # such as a limit on processes, or rules that came through a pipe
            self.close()
            if self._settings.processes:
                raise
            log.warning("serving_without_children", **describe(error))
            self._children, self.size = [], 1

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.kill()

    def map(
        self, job: Job[Outcome], notes: Sequence[Stamped], stopwatch: Stopwatch, *, here: bool = False
    ) -> Iterator[Outcome]:
        """Yields what the job makes of each share of the notes, in their order. With `here`, no child takes part.

        The job and its outcome must pickle. If a child has died it raises BackendError, and after any error the pool is
        only fit to be closed.
        """
        cut = list(shares([len(each.note.text) for each in notes], 0 if here else len(self._children)))
        # A lone share gains nothing by the trip. Long notes take turns here, so that their memory doesn't add up.
        sent = [
            self._threads.submit(self._on_a_child, job, notes[share], stopwatch)
            if len(cut) > 1 and len(notes[share][0].note.text) <= LONG_CHARACTERS
            else None
            for share in cut
        ]
        for share, future in zip(cut, sent, strict=True):
            yield _awaited(future, stopwatch) if future else job(self.pipeline, notes[share], stopwatch)

    def _on_a_child(
        self, job: Job[Outcome], notes: Sequence[Stamped], stopwatch: Stopwatch
    ) -> tuple[Outcome, dict[str, float]]:
        child = self._idle.get()
        try:
            return child.run(job, notes, stopwatch)
        finally:
            self._idle.put(child)


def _refuse_pipes(settings: Settings) -> None:
    """Each child reads these files again. It would wait for ever on a drained pipe, or on its own standard input."""
    for name, path in (("terms", settings.terms), ("context_rules", settings.context_rules)):
        if path and (path.is_fifo() or path.parent in (Path("/dev"), Path("/dev/fd"))):
            raise ConfigError(f"several processes can't read {name} from a pipe: give a file, or one process")


def _awaited(future: Future[tuple[Outcome, dict[str, float]]], stopwatch: Stopwatch) -> Outcome:
    while not wait([future], _CHECKPOINT_SECONDS).done:
        stopwatch.checkpoint()
    outcome, seconds = future.result()
    stopwatch.add(seconds)
    return outcome
