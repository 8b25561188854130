"""Groups a stream of notes for the pipeline, in bounded memory."""

from collections.abc import Callable, Iterable, Iterator

from notesieve.shared.events import Note

BATCH_CHARACTERS = 200_000
_NOTE_OVERHEAD = 100  # so that a run of empty notes closes a batch too


def batches(
    notes: Iterable[Note], would_wait: Callable[[], bool] = lambda: False, full: int = BATCH_CHARACTERS
) -> Iterator[list[Note]]:
    """A batch closes once it has `full` characters, or when `would_wait` says that the next note isn't there yet."""
    batch: list[Note] = []
    characters = 0
    for note in notes:
        batch.append(note)
        characters += len(note.text) + _NOTE_OVERHEAD
        if characters >= full or would_wait():
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
