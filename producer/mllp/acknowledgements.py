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
from notesieve.shared.feeds.charsets import HEAD_BYTES
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.feeds.files import read_file
from notesieve.shared.feeds.hl7.messages import Segment, parse_header, split_messages
from notesieve.shared.feeds.outcomes import FeedError

_NO_HEADER = parse_header("MSH|^~\\&|")
# What each condition of MSH-15 and MSH-16 asks to hear of.
_ASKS_FOR = {"AL": {"AA", "AE", "AR"}, "SU": {"AA"}, "ER": {"AE", "AR"}, "NE": set()}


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


def acknowledgements(message: bytes, answer: Answer) -> list[bytes]:
    """Return the ACKs that the message asks for: one in original mode, and from none to two in enhanced mode."""
    header = _header(message)
    accept, application = (_ASKS_FOR.get(header.code(number)) for number in (15, 16))
    if header.code(9) == "ACK":  # the sender's receipt for one of ours
        return []
    if accept is None and application is None:
        return [_acknowledgement(header, answer.code, answer.cause)]
    codes: list[str] = []
    if answer.code in (accept or ()):
        codes.append("CA" if answer.code == "AA" else "CE")
    if answer.code in (application or ()) and "CE" not in codes:  # a commit error ends the exchange
        codes.append(answer.code)
    return [_acknowledgement(header, code, answer.cause, enhanced=True) for code in codes]


def _acknowledgement(header: Segment, code: str, cause: str, *, enhanced: bool = False) -> bytes:
    """Return an ACK in the message's own delimiters. What it repeats of the header goes back byte for byte."""
    marks = header.delimiters
    cause = "".join(" " if mark in marks.field + header.raw(2) else mark for mark in cause)
    event = "".join(filter(str.isalnum, header.get(9, 2)))
    segments = [
        [
            *("MSH", *map(header.raw, (2, 5, 6, 3, 4))),
            *(f"{datetime.now(UTC):%Y%m%d%H%M%S%z}", "", marks.component.join(["ACK", event, "ACK"])),
            *(secrets.token_hex(10), header.raw(11) or "P", header.raw(12) or "2.5.1"),
            *(("", "", "NE", "NE") if enhanced else ()),
        ],
        ["MSA", code, header.raw(10), *([cause[:80]] if cause else [])],
    ]
    if cause:
        condition = marks.component.join(["207", "Application internal error", "HL70357"])
        segments.append(["ERR", "", "", condition, "E", "", "", "", cause])
    return "".join(marks.field.join(fields) + "\r" for fields in segments).encode("latin-1", "replace")


def _header(message: bytes) -> Segment:
    """Returns the first MSH, which in a batch comes after FHS and BHS."""
    for _, text in split_messages([message[:HEAD_BYTES].decode("latin-1")]):
        try:
            return parse_header(str(text))
        except FeedError:
            break
    return _NO_HEADER
