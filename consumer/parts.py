"""Encodes an event in numbered parts where it is larger than a record may be."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from notesieve.shared.encodings.events import JSON, Encoder
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import EntityEvent, ResultEvent

_WIDEST_PART_NUMBER = 999_999
_LEAST_ROOM = 64  # bytes left in a part for entities and text, below which splitting is hopeless


class ResultTooLarge(NotesieveError):
    """What every part must repeat, or one entity, is larger than a record may be."""


@dataclass(frozen=True, slots=True)
class Part:
    """A part's entities are compressed until it is sent, as a note's parts can add up to a gigabyte."""

    encoder: Encoder
    head: bytes
    entities: bytes
    entities_size: int

    def __len__(self) -> int:
        return len(self.head) + self.entities_size

    def __bytes__(self) -> bytes:
        return _with_entities(self.encoder, self.head, zlib.decompress(self.entities))


def in_parts(
    event: ResultEvent,
    entities: Iterable[EntityEvent],
    max_bytes: int,
    checkpoint: Callable[[], None] = lambda: None,
    encoder: Encoder = JSON,
) -> Sequence[bytes | Part]:
    """Gives the event with these entities, in parts of at most `max_bytes`, and calls `checkpoint` between them.

    The parts' `entities`, joined in order, are those given; and their `text` is the event's, where it has one.
    """
    encoded = map(encoder.entity, entities)
    opening = list(_until_over(encoded, max_bytes))
    head = event.model_copy(update={"entities": []})
    if len(whole := _with_entities(encoder, encoder.encode(head), encoder.separator.join(opening))) <= max_bytes:
        return [whole]

    def head_of(part: int, parts: int, text: str = "") -> bytes:
        update = {"part": part, "parts": parts, "text": None if event.text is None else text}
        return encoder.encode(head.model_copy(update=update))

    def size_with(text: str) -> int:
        return len(head_of(_WIDEST_PART_NUMBER, _WIDEST_PART_NUMBER, text))

    bare = size_with("")
    room = max_bytes - bare
    if room < _LEAST_ROOM:
        raise ResultTooLarge(f"the note's ids and metadata alone fill a record of {max_bytes} bytes")
    runs = []
    for run in _runs(chain(opening, encoded), room, encoder.separator):
        checkpoint()
        runs.append((zlib.compress(run, level=1), len(run)))
    pieces = list(_text_pieces(event.text or "", room, lambda piece: size_with(piece) - bare))
    count = len(runs) + len(pieces)
    return [
        *(Part(encoder, head_of(number, count), *run) for number, run in enumerate(runs, start=1)),
        *(head_of(number, count, piece) for number, piece in enumerate(pieces, start=len(runs) + 1)),
    ]


def _with_entities(encoder: Encoder, head: bytes, entities: bytes) -> bytes:
    return b"".join([head.removesuffix(encoder.closing), entities, encoder.closing])


def _until_over(entities: Iterator[bytes], size: int) -> Iterator[bytes]:
    while size >= 0 and (entity := next(entities, None)):
        size -= len(entity)
        yield entity


def _runs(entities: Iterable[bytes], room: int, separator: bytes) -> Iterator[bytes]:
    run: list[bytes] = []
    used = 0
    for entity in entities:
        size = len(entity) + len(separator)
        if size > room:
            raise ResultTooLarge(f"one entity takes {size} bytes, and a record has room for {room}")
        if used + size > room:
            yield separator.join(run)
            run, used = [], 0
        run.append(entity)
        used += size
    if run:
        yield separator.join(run)


def _text_pieces(text: str, room: int, size_of: Callable[[str], int]) -> Iterator[str]:
    start = 0
    while start < len(text):
        length = min(room, len(text) - start)
        # A character takes from one to six bytes.
        while (size := size_of(text[start : start + length])) > room:
            length = length * room // size
        yield text[start : start + length]
        start += length
