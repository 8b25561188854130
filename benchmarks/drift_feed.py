"""The labelled notes that `drift` sends: excerpts of a corpus, as they are or as a poor scanner would read them."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from notesieve.corpora import AnnotatedNote

EXCERPT_CHARACTERS = 400
MISREAD_SHARE = 0.05  # of the characters that have a look-alike

_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")
# One character for one, so that the labels' offsets hold.
_LOOKALIKES = dict(zip("aceghilmnorstuvBIOS015", "oec9bl1nr0n5fvu8l05OlS", strict=True))


def excerpts(notes: Sequence[AnnotatedNote], seed: int) -> list[AnnotatedNote]:
    """Every note in pieces that end with a sentence and split no mention, shuffled."""
    pieces = [piece for note in notes for piece in _pieces(note) if piece.text.strip()]
    random.Random(seed).shuffle(pieces)
    return pieces


def garbled(note: AnnotatedNote, share: float = MISREAD_SHARE) -> AnnotatedNote:
    chance = random.Random(note.note_id).random
    text = "".join(_LOOKALIKES.get(letter, letter) if chance() < share else letter for letter in note.text)
    return replace(note, note_id=f"{note.note_id}/scanned", text=text)


def _pieces(note: AnnotatedNote) -> Iterator[AnnotatedNote]:
    start = 0
    for end in [*(found.end() for found in _BREAK.finditer(note.text)), len(note.text)]:
        long_enough = end - start >= EXCERPT_CHARACTERS or end == len(note.text)
        if long_enough and not any(mention.start < end < mention.end for mention in note.mentions):
            inside = (mention for mention in note.mentions if start <= mention.start < end)
            moved = tuple(replace(mention, start=mention.start - start, end=mention.end - start) for mention in inside)
            yield AnnotatedNote(f"{note.note_id}/{start}", note.source, note.text[start:end], moved)
            start = end
