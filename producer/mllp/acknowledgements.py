"""Answer one message: publish its notes, and say truthfully what became of them."""

import io
import queue
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePath
from typing import Literal

from notesieve.producer.publisher import NoteRefused, Publisher
from notesieve.shared.errors import NotesieveError
from notesieve.shared.events import Note
from notesieve.shared.feeds import Unreadable
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.feeds.files import read_file
from notesieve.shared.feeds.hl7.messages import Segment, parse_header, split_messages
from notesieve.shared.feeds.outcomes import FeedError

_NO_HEADER = parse_header("MSH|^~\\&|")


@dataclass(frozen=True, slots=True)
class Answer:
    """AA: Kafka has every note. AE: the message is at fault. AR: it was not taken, and may be sent again."""

    code: Literal["AA", "AE", "AR"]
    cause: str = ""
    notes: int = 0


def deliver(message: bytes, publisher: Publisher, options: ReadOptions) -> Answer:
    if _header(message) is _NO_HEADER:
        return Answer("AR", "the frame holds no HL7 v2 message")
    outcomes = list(read_file(io.BufferedReader(io.BytesIO(message)), PurePath("frame.hl7"), None, options))
    notes = [outcome for outcome in outcomes if isinstance(outcome, Note)]
    reports: queue.SimpleQueue[NotesieveError | None] = queue.SimpleQueue()
    for note in notes:
        publisher.send(note, reports.put)
    failures = [error for _ in notes if (error := reports.get())]
    delivered = len(notes) - len(failures)
    for error in failures:
        if not isinstance(error, NoteRefused):
            return Answer("AR", str(error), delivered)
    causes = [*map(str, failures), *(outcome.message for outcome in outcomes if isinstance(outcome, Unreadable))]
    return Answer("AE", causes[0], delivered) if causes else Answer("AA", notes=delivered)


def acknowledgement(message: bytes, answer: Answer) -> bytes:
    """An original-mode ACK in the message's own delimiters. What it repeats of the header goes back byte for byte."""
    header = _header(message)
    marks = header.delimiters
    cause = "".join(" " if mark in marks.field + header.raw(2) else mark for mark in answer.cause)
    event = "".join(filter(str.isalnum, header.get(9, 2)))
    segments = [
        [
            *("MSH", *map(header.raw, (2, 5, 6, 3, 4))),
            *(f"{datetime.now(UTC):%Y%m%d%H%M%S%z}", "", marks.component.join(["ACK", event, "ACK"])),
            *(secrets.token_hex(10), header.raw(11) or "P", header.raw(12) or "2.5.1"),
        ],
        ["MSA", answer.code, header.raw(10), *([cause[:80]] if cause else [])],
    ]
    if cause:
        code = marks.component.join(["207", "Application internal error", "HL70357"])
        segments.append(["ERR", "", "", code, "E", "", "", "", cause])
    return "".join(marks.field.join(fields) + "\r" for fields in segments).encode("latin-1", "replace")


def _header(message: bytes) -> Segment:
    """The first MSH, which in a batch comes after FHS and BHS."""
    for _, text in split_messages([message[:16_384].decode("latin-1")]):
        try:
            return parse_header(str(text))
        except FeedError:
            break
    return _NO_HEADER
