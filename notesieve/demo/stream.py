"""Sends each note through Kafka and a running worker, and reads its result back."""

import time
from collections.abc import Callable, Iterator
from queue import SimpleQueue

from notesieve.consumer.events import VERDICTS
from notesieve.consumer.worker.service import WorkerThread
from notesieve.display.pairing import Pairing
from notesieve.producer.publisher import NoteRefused, Publisher
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note, ResultEvent
from notesieve.shared.kafka import BrokerError
from notesieve.shared.keys import replaced_id
from notesieve.shared.stream_events import DeadLetter
from notesieve.subscriber import Subscriber

_POLL_SECONDS = 0.05


class NoteFailed(NotesieveError):
    """This note has no result, but the next may."""


def await_partitions(thread: WorkerThread) -> None:
    """Waits until the worker has joined its group, so that the first note's latency is not that of the joining."""
    registry = thread.worker.metrics.registry
    check = _watchdog(thread, "the worker to join its group")
    while not registry.get_sample_value("notesieve_rebalances_total", {"kind": "assigned"}):
        check()
        time.sleep(_POLL_SECONDS)


def round_trip(
    note: Note, publisher: Publisher, thread: WorkerThread, subscriber: Subscriber
) -> Iterator[list[ResultEvent]]:
    """Yields the note's result, and the retraction of any that it replaces.

    One note at a time keeps them in order, and keeps the built-in broker from overflowing.
    """
    answers: SimpleQueue[NotesieveError | None] = SimpleQueue()
    publisher.send(note, answers.put)
    if error := answers.get():
        raise NoteFailed(str(error)) if isinstance(error, NoteRefused) else error

    owed = {note.note_id, replaced_id(note) or note.note_id}
    pairing, check = Pairing(VERDICTS), _watchdog(thread, "a note's result")
    while owed:
        check()
        if (record := subscriber.poll(_POLL_SECONDS)) is None:
            continue
        if record.topic() == thread.worker.settings.dead_topic:
            letter = DeadLetter.model_validate_json(record.value() or b"")
            raise NoteFailed(f"{letter.message} ({letter.reason})")
        for result in pairing.add(ResultEvent.model_validate_json(record.value() or b"")):
            owed.discard(result[0].note_id)
            yield result


def _watchdog(thread: WorkerThread, awaited: str) -> Callable[[], None]:
    """Returns a check that raises once the worker has failed, or the wait has lasted too long."""
    seconds = thread.worker.settings.batch_timeout
    deadline = time.monotonic() + seconds

    def check() -> None:
        thread.check()
        if time.monotonic() > deadline:
            raise BrokerError(f"waited {seconds:g} s for {awaited}")

    return check
