"""Holds the readers' limits. Those on a note itself are in `notesieve.shared.events`."""

from notesieve.shared.events import MAX_NOTE_CHARACTERS
from notesieve.shared.feeds.outcomes import FeedError

MEBIBYTE = 2**20

MAX_RECORD_BYTES = 64 * MEBIBYTE  # a Kafka record, HL7 message, JSON value, table row or document
MAX_EXPANDED_BYTES = 64 * MEBIBYTE  # what an attachment may inflate to, and the text that a record may give
MAX_DEPTH = 100  # of elements, groups, sections and Bundles
MAX_ITEMS = 3_000_000  # tags, JSON values or RTF control words, each far larger in memory than in bytes
MAX_MESSAGE_LINES = 200_000
MAX_HTML_DEPTH = 2_000  # tags that are never closed pile up
MAX_ATTACHMENTS = 100  # of one note
MAX_PDF_STREAM_BYTES = 16 * MEBIBYTE  # of one font, and of all drawing instructions; pictures are never inflated
MAX_PDF_PAGE_CHARACTERS = 100_000
MAX_PDF_PAGES = 2_000
MAX_ARCHIVE_PARTS = 10_000  # of a Word or Excel file
MAX_FAULTS_PER_RECORD = 1_000  # each is a dead letter with a copy of the record


def too_large(what: str, limit: int = MAX_RECORD_BYTES) -> FeedError:
    return FeedError("too_large", f"{what} is larger than the limit of {limit / MEBIBYTE:g} MiB")


def too_deep(what: str, limit: int = MAX_DEPTH) -> FeedError:
    return FeedError("too_deep", f"{what} nests deeper than the limit of {limit} levels")


def check_items(what: str, items: int) -> None:
    if items > MAX_ITEMS:
        raise FeedError("too_large", f"{what} has more than the limit of {MAX_ITEMS:,} tags, values or control words")


def check_attachments(attachments: int) -> None:
    if attachments > MAX_ATTACHMENTS:
        raise FeedError("too_large", f"the note has more than the limit of {MAX_ATTACHMENTS} attachments")


def check_length(characters: int) -> None:
    if characters > MAX_NOTE_CHARACTERS:
        raise FeedError("too_large", f"the text is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters")
