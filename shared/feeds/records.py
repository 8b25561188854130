"""Reads one Kafka record, in any format."""

from collections.abc import Iterator

from notesieve.shared.encodings.framing import Undecodable, unframe
from notesieve.shared.events import Note
from notesieve.shared.feeds.avro import AvroNotes
from notesieve.shared.feeds.charsets import CHUNK_BYTES, decode_chunks, evident_codec, head_of
from notesieve.shared.feeds.documents.xml import decode_markup
from notesieve.shared.feeds.formats import detect, read_json, read_xml
from notesieve.shared.feeds.hl7.reports import read_hl7
from notesieve.shared.feeds.json_values import json_values, single_object
from notesieve.shared.feeds.limits import (
    MAX_EXPANDED_BYTES,
    MAX_FAULTS_PER_RECORD,
    MAX_ITEMS,
    MAX_RECORD_BYTES,
    too_large,
)
from notesieve.shared.feeds.notes import make_note
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Skipped, Unreadable


def decode_record(data: bytes | None, feed: str | None = None, avro: AvroNotes | None = None) -> Iterator[Outcome]:
    """Yields the record's notes in order. It gives at least one outcome, and never raises on bad input.

    `feed` names the source of FHIR resources, and of HL7 and CDA that name none. What `avro` raises in looking up a
    schema is passed on, since the record is not to blame.
    """
    outcomes = faults = characters = 0
    try:
        for outcome in _read(data, feed, avro):
            outcomes += 1
            faults += isinstance(outcome, Unreadable)
            if faults > MAX_FAULTS_PER_RECORD:
                raise FeedError("too_large", f"gave up on the record after {MAX_FAULTS_PER_RECORD:,} unreadable notes")
            characters += len(outcome.text) if isinstance(outcome, Note) else 0
            if characters > MAX_EXPANDED_BYTES:
                raise too_large("the text that the record expands to", MAX_EXPANDED_BYTES)
            yield outcome
        if not outcomes:
            yield Skipped("empty")
    except FeedError as error:
        yield error.outcome()


def _read(data: bytes | None, feed: str | None, avro: AvroNotes | None) -> Iterator[Outcome]:
    if data is None:
        yield Skipped("tombstone")
        return
    if len(data) > MAX_RECORD_BYTES:
        raise too_large("the record")
    if framed := unframe(data):
        try:
            yield (avro or AvroNotes()).read(framed)
            return
        except Undecodable as error:
            data = framed.body  # a JSON Schema serialiser puts the same prefix before text, which needs no schema
            if error.reason == "invalid_avro" or not detect(head_of(data)):
                raise FeedError(error.reason, str(error)) from None
    codec, head = evident_codec(data), head_of(data)
    chunks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    match detect(head):
        case "hl7":
            yield from read_hl7(decode_chunks(chunks, codec or "latin-1"), feed, decoded=codec is not None)
        case found if found == "xml" or head.lstrip().startswith("<?xml"):
            yield from read_xml(decode_markup(data), feed)
        case found if found or head.lstrip().startswith(("{", "[")):
            # Unlike a file, a record is some program's work, and JSON that isn't UTF-8 is a bug to be told of.
            texts = list(decode_chunks(chunks, codec or "utf-8"))
            values = (len(data) <= MAX_ITEMS and single_object("".join(texts))) or json_values(head, texts)
            yield from read_json(values, lambda fields: [make_note(fields)], feed)
        case _ if data.strip():
            raise FeedError("unknown_format", "the record is not a JSON note, HL7 v2, FHIR or C-CDA")
