"""Draws notes at random from a stream of any length, in which later records may edit or retract earlier ones.

A note's lot is a hash of the seed and its identity, and the lowest lots win. All records of a note thus share a lot,
and whether it is drawn depends neither on the order of the input nor on how often it was sent.
"""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from notesieve.consumer.events import revision_of
from notesieve.labelling.record import Earlier
from notesieve.shared.events import Note
from notesieve.shared.keys import Identity, replaced_id
from notesieve.shared.subscription import supersedes

# More lots are held than are asked for, since some turn out to be retracted, blank or copies.
_HELD_PER_NOTE = 4
_HELD_AT_LEAST = 1_000


@dataclass(frozen=True, slots=True)
class _Version:
    revision: int
    note: Note | None  # None where it was withdrawn


_REPLACED = _Version(sys.maxsize, None)  # no revision brings it back, since files come in any order


def draw(notes: Iterable[Note], count: int, seed: int, earlier: Earlier) -> list[Note]:
    """Returns up to `count` notes that stand at the end of the input, in random order and with different texts."""
    room = max(_HELD_PER_NOTE * count, _HELD_AT_LEAST)
    held: dict[bytes, _Version] = {}
    highest: bytes | None = None  # a lot above this one was let go, or would have been
    for identity, version in _versions(notes):
        lot = hashlib.sha256(json.dumps([seed, *identity]).encode()).digest()
        if highest is not None and lot > highest:
            continue
        if not supersedes(version.revision, held[lot].revision if lot in held else None):
            continue
        if version.note and earlier.bars(version.note):
            held.pop(lot, None)  # it takes no room, since most of the input may be barred
        else:
            held[lot] = version
        if len(held) > 2 * room:
            held = {lot: held[lot] for lot in sorted(held)[:room]}
            highest = max(held)
    by_text: dict[str, Note] = {}
    for lot in sorted(held):
        if (note := held[lot].note) and note.text.strip():
            by_text.setdefault(note.text, note)
    return list(by_text.values())[:count]


def _versions(notes: Iterable[Note]) -> Iterator[tuple[Identity, _Version]]:
    latest = 0  # stands in for a missing revision, as in `extract`, so that the later record stands
    for note in notes:
        latest = max(latest, note.revision or 0)
        if old_id := replaced_id(note):
            yield (note.source, old_id), _REPLACED
        standing = None if note.status == "retracted" else note
        yield (note.source, note.note_id), _Version(revision_of(note, latest), standing)
