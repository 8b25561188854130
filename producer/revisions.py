"""Gives record timestamps under which a note's edits win in the order in which they were sent."""

import time

from notesieve.shared.events import Note
from notesieve.shared.keys import Identity


class RevisionClock:
    """Milliseconds of the wall clock, never the same twice for one identity and never going back.

    A record's timestamp is its note's revision. "Of equals the later" is not enough for two edits in one millisecond:
    a retraction with no patient, or a note moved to another, takes a different partition and may overtake.
    """

    def __init__(self) -> None:
        self._now = 0
        self._stamped: set[Identity] = set()  # in this millisecond

    def stamp(self, note: Note) -> int:
        identities = {(note.source, note_id) for note_id in (note.note_id, note.replaces) if note_id}
        repeated = not self._stamped.isdisjoint(identities)
        if repeated:
            time.sleep(0.001)  # rather than run ahead of the clock, where the next producer's edits would lose
        now = max(time.time_ns() // 1_000_000, self._now + repeated)
        if now > self._now:
            self._now, self._stamped = now, set()
        self._stamped |= identities
        return now
