"""Reads one file or pipe, in any format, as a stream."""

import gzip
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import PurePath

from notesieve.shared.csv_rows import HEADER_LINES
from notesieve.shared.events import Note
from notesieve.shared.feeds.charsets import CHUNK_BYTES, HEAD_BYTES, decode_chunks, evident_codec
from notesieve.shared.feeds.columns import ReadOptions, find_columns, note_from_row
from notesieve.shared.feeds.documents.attachments import GZIP_MARK, kind_of, read_document
from notesieve.shared.feeds.documents.office import ZIP_MARK
from notesieve.shared.feeds.documents.xml import decode_markup
from notesieve.shared.feeds.formats import Format, detect, read_json, read_xml
from notesieve.shared.feeds.hl7.reports import read_hl7
from notesieve.shared.feeds.json_values import json_values
from notesieve.shared.feeds.limits import MAX_RECORD_BYTES, too_large
from notesieve.shared.feeds.notes import make_note, stand_in_id
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Skipped
from notesieve.shared.feeds.tables import find_header, no_header, read_table, read_workbook
from notesieve.shared.text import decode

# Where the bytes don't tell, the name does: a damaged feed must not pass for one note in plain text.
_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xml", ".ccda", ".cda"), "xml"),
    ".hl7": "hl7",
}
_OPENING_LINES = 4  # where its name doesn't tell, these show that a text is a table or a feed


def read_file(stream: BufferedReader, path: PurePath, note_id: str | None, options: ReadOptions) -> Iterator[Outcome]:
    """Yields the file's notes in order. `note_id` is for a bare document, which has none of its own."""
    suffix = PurePath(path.name.lower().removesuffix(".gz")).suffix
    outcome = None
    try:
        unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(GZIP_MARK) else stream
        for outcome in _read(unpacked, suffix, note_id, options):
            if isinstance(outcome, Note) and options.source and not outcome.source:
                outcome = outcome.model_copy(update={"source": options.source})
            yield outcome
        if outcome is None:
            yield Skipped("empty")
    except FeedError as error:
        yield error.outcome()
    except (gzip.BadGzipFile, EOFError, zlib.error):
        yield FeedError("unreadable_file", "the gzip file is damaged or cut short").outcome()


def _read(stream: BufferedIOBase, suffix: str, note_id: str | None, options: ReadOptions) -> Iterator[Outcome]:
    if not (start := _read_head(stream)):
        return
    chunks = chain([start], iter(partial(stream.read1, CHUNK_BYTES), b""))
    if start.startswith(ZIP_MARK):
        yield from _read_office(_whole(chunks), note_id, options)
        return
    codec = evident_codec(start) or options.encoding
    head = start.decode(codec, "ignore") if codec else decode(start)
    is_table = suffix in (".csv", ".tsv") or bool(not suffix and (options.id_column or options.text_column))
    found, header = detect(head) or _SUFFIXES.get(suffix), None
    if not found and kind_of(start) == "plain":
        header = find_header(head, options, HEADER_LINES if is_table else _OPENING_LINES)
        found = None if header and is_table else _after_bad_line(head)
    if found == "hl7":
        yield from read_hl7(decode_chunks(chunks, codec or "latin-1"), options.source, decoded=codec is not None)
    elif found == "json":
        values = json_values(head, decode_chunks(chunks, codec))
        yield from read_json(values, partial(_read_object, options), options.source)
    elif found == "xml":
        yield from read_xml(decode_markup(_whole(chunks), codec), options.source)
    elif header:
        yield from read_table(header, decode_chunks(chunks, codec), options)
    elif head.strip() and is_table:
        raise no_header(options)
    else:
        yield from _read_document(_whole(chunks), f"{suffix}; charset={codec or ''}", note_id)


def _read_office(data: bytes, note_id: str | None, options: ReadOptions) -> Iterator[Outcome]:
    if kind_of(data) != "xlsx":
        return _read_document(data, "", note_id)
    from notesieve.shared.feeds.documents.excel import read_sheets  # slow to import

    return read_workbook(read_sheets(data), options)


def _read_document(data: bytes, content_type: str, note_id: str | None) -> Iterator[Outcome]:
    document = read_document(data, content_type)
    note_id = note_id or stand_in_id(document.text)
    if document.text.strip():
        yield make_note({"note_id": note_id, "text": document.text})
    if document.fault:
        yield document.fault.outcome(note_id=note_id)


def _read_head(stream: BufferedIOBase) -> bytes:
    """Returns enough to tell the format. A pipe of JSON Lines is not kept waiting for more than its first line."""
    head = b""
    while len(head) < HEAD_BYTES and (more := stream.read1(HEAD_BYTES - len(head))):
        head += more
        if head.startswith(b'{"') and head.endswith(b"}\n"):
            break
    return head


def _after_bad_line(head: str) -> Format | None:
    """Returns the format of a feed that starts with a title, a comment or a damaged line."""
    lines = head.splitlines()[1:_OPENING_LINES]
    return next((found for line in lines if (found := detect(line)) == "hl7" or line.startswith('{"')), None)


def _whole(chunks: Iterator[bytes]) -> bytes:
    data = bytearray()
    for chunk in chunks:
        data += chunk
        if len(data) > MAX_RECORD_BYTES:
            raise too_large("the document")
    return bytes(data)


def _read_object(options: ReadOptions, fields: Mapping[str, object]) -> Iterator[Outcome]:
    columns = find_columns(fields, options)
    lists = [value for value in fields.values() if isinstance(value, list) and value and isinstance(value[0], dict)]
    is_retraction = str(fields.get(columns.get("status", ""))).lower() == "retracted"
    if "text" in columns or is_retraction or len(lists) != 1:
        yield note_from_row(fields, columns, options)
        return
    for item in lists[0]:  # an envelope, as in {"notes": [...]}
        row = item if isinstance(item, dict) else {}
        yield note_from_row(row, find_columns(row, options), options)
