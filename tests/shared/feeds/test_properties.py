"""Seeded properties of every parser: what is written is read back, and any bytes give notes or a named error."""

import csv
import html
import io
import json
import random
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from notesieve.producer.mllp.frames import frame, read_frames
from notesieve.shared.feeds.dates import parse_time
from notesieve.shared.feeds.documents.html import html_text
from notesieve.shared.feeds.documents.rtf import rtf_text
from notesieve.shared.feeds.json_values import json_values
from notesieve.shared.feeds.lines import split_lines
from tests.support.feeds import attachment, cda, document_reference, file, obx, only, oru, record, rtf
from tests.support.fuzz import SEEDS, check, mutate

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)
awkward = st.sampled_from([*"|^~\\&\"',;{}<>#é µ≥🙂\n", "\\E\\", "\\par", "&amp;", "\r\n", "MSH", "OBX|"])
texts = st.lists(awkward | st.text("abcXE019", max_size=4)).map(lambda pieces: f"Seen {''.join(pieces)}.")
values = st.recursive(
    st.none() | st.integers() | texts, lambda inner: st.lists(inner) | st.dictionaries(texts, inner), max_leaves=5
)


def cut(whole, size):
    return [whole[start : start + size] for start in range(0, len(whole), size)]


@seeded
@given(texts)
def test_hl7_escaping_is_undone(text):
    escapes = {"|": "F", "^": "S", "~": "R", "\\": "E", "&": "T", "\n": ".br", "\r": "X0D"}
    sent = "".join(f"\\{escapes[mark]}\\" if mark in escapes else mark for mark in text)
    assert only(record(oru(obx(sent)))).text == text


@seeded
@given(texts)
def test_text_comes_back_from_rtf_html_cda_and_fhir(text):
    units = struct.iter_unpack("<h", text.encode("utf-16-le"))
    assert rtf_text(rtf("".join(f"\\u{unit}?" for (unit,) in units)).encode()) == text
    assert html_text(html.escape(text)).split() == text.split()
    assert only(record(cda(html.escape(text)))).text.split() == ["Plan", *text.split()]
    assert only(record(document_reference(attachment(text)))).text == text


@seeded
@given(st.lists(texts, min_size=1, max_size=4), st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-16"]))
def test_what_a_csv_writer_wrote_is_read(written, delimiter, encoding):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows([("id", "text"), *enumerate(written)])
    assert [note.text for note in file(table.getvalue().encode(encoding))] == written


@seeded
@given(
    st.lists(st.dictionaries(texts, values, min_size=1, max_size=2), max_size=3),
    st.sampled_from([None, 2]),
    st.integers(1, 40),
)
def test_json_values_do_not_depend_on_the_chunks(objects, indent, size):
    for text in (json.dumps(objects, indent=indent), "\n".join(json.dumps(item, indent=indent) for item in objects)):
        assert [value for _, value in json_values(text, cut(text, size))] == objects


@seeded
@given(st.text("a\r\n"), st.integers(1, 5))
def test_lines_do_not_depend_on_the_chunks(text, size):
    assert list(split_lines(cut(text, size))) == text.splitlines(keepends=True)


@seeded
@given(st.datetimes(), st.sampled_from(["{:%d %b %Y %H:%M:%S}", "{:%m/%d/%Y %I:%M:%S %p}", "{:%Y%m%d%H%M%S}"]))
def test_a_written_date_is_read(moment, form):
    moment = moment.replace(year=1904 + moment.year % 40 * 4, microsecond=0)
    assert parse_time(form.format(moment), "month-first") == moment


class Wire:
    def __init__(self, packets):
        self.packets = iter(packets)

    def settimeout(self, seconds):
        pass

    def recv(self, size):
        return next(self.packets, b"")


@seeded
@given(st.lists(texts.map(str.encode)), st.integers(1, 40))
def test_frames_do_not_depend_on_the_packets(messages, size):
    assert list(read_frames(Wire(cut(b"\n".join(map(frame, messages)), size)), 10**6, 600)) == messages


@pytest.mark.parametrize("parser", SEEDS)
def test_damaged_input_gives_notes_or_a_named_error(parser):
    chance = random.Random(parser)
    outcomes = [kind for _ in range(150) for kind in check(mutate(chance.choice(SEEDS[parser]), chance))]
    assert {"Note", "Unreadable"} <= set(outcomes)
