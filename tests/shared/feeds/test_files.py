import gzip
import io
import json
from datetime import datetime, timedelta
from pathlib import PurePath

import pytest

from notesieve.shared.events import Note
from notesieve.shared.feeds import zones
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.feeds.files import read_file
from tests.support.feeds import file, gist, obx, only, oru

ROWS = [{"note_id": "1", "text": 'Ménière, "mild"\nNo fever.'}, {"note_id": "2", "text": "Gout"}]
NOTES = [Note(**row) for row in ROWS]
CELL = '"Ménière, ""mild""\nNo fever."'
CSV = f"note_id,text\n1,{CELL}\n2,Gout\n"
LINES = "\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS)


@pytest.mark.parametrize(
    "data",
    [
        *(
            text.encode(encoding)
            for text in (CSV, LINES)
            for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")
        ),
        gzip.compress(CSV.encode()),
        f"sep=;\r\nExport, March\r\n\r\n Note ID ;TEXT;\r\n1;{CELL};\r\n;;\r\n\r\n2;Gout;",
        f"Ward\ttext\tid\nA\t{CELL}\t1.0\nWard\ttext\tid\nB\tGout\t 2\n",
        f"ROW_ID, Note_Text, patient_id\n1, {CELL}, NULL\n2, Gout\n",
        json.dumps(ROWS),
        json.dumps({"count": 2, "notes": ROWS}, indent=2),
        "```json\r\n// export\r\n" + json.dumps(ROWS, indent=1).replace("\n", "\r\n") + "\r\n```",
        "".join(json.dumps(row, indent=1) for row in ROWS),
        LINES.replace("\n", "\r\n\r\n\ufeff"),
        LINES.replace('"note_id": "1"', '"NoteID": 1, "revision": NaN').replace('"text"', '"Text"'),
    ],
    ids=range(18),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(data):
    assert file(data) == NOTES


def test_flags_name_the_columns_the_encoding_and_the_source():
    data = "key,id,story\nk,i,Астма\n".encode("cp1251")
    options = {"id_column": "KEY", "text_column": "story", "encoding": "cp1251", "source": "lab"}
    assert file(data, "n.csv", **options) == [Note(note_id="k", text="Астма", source="lab")]
    assert "--text-column" in only(file(data, "n.csv")).message


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",Gout", "note_id"),
        ("7", "text"),
        ("7,Gout, flu", "3 cells"),
        ('7,"Gout', "quote"),
        ('7,"Said "no" twice"', "quote"),
        ("1.23457E+15,Gout", "rounded"),
    ],
)
def test_a_bad_row_costs_only_itself_and_its_line_is_named(row, cause):
    first, fault, *rest = file(f'note_id,text\n1,a\n{row}\n3,b\n4,"c"\n')
    assert gist([first, *rest]) == ["1", "3", "4"]
    assert fault.line == 3 and cause in fault.message


def test_the_rest_of_a_broken_row_does_not_pass_for_notes():
    outcomes = file('note_id,text\n1,"Said "no".\nDenies fever, cough\nRest, fluids"\n2,Gout\n')
    assert gist(outcomes) == ["invalid_table"] * 3 + ["2"]


def test_a_quote_in_a_database_s_tab_separated_export_is_text():
    assert only(file('id\ttext\n1\t"Better" today\n')).text == '"Better" today'


@pytest.mark.parametrize("form", ["{}\n{}\n{}", "[\n  {},\n  {},\n  {}\n]"])
def test_a_bad_json_line_or_item_costs_only_itself(form):
    outcomes = file(form.format(json.dumps(ROWS[0]), '{"note_id": oops}', json.dumps(ROWS[1])))
    assert gist(outcomes) == ["1", "invalid_json", "2"]
    assert outcomes[1].line == 2 + form.startswith("[")


@pytest.mark.parametrize(
    "spelling",
    [
        *("2026-01-25 14:30", "20260125143000", "1/25/2026 2:30 PM", "25/01/26 14:30", "25.01.2026 14:30:00"),
        *("Jan 25th, 2026 at 2:30 p.m.", "Sunday, 25 January 2026 14:30", "25-JAN-26 14:30", "2026/1/25T14:30"),
        *("1/25/2026 14:30 PM", "Janu 25 2026 14:30"),
        *("46047.6041667", "Thurs 25 Jan 2026 14:30", "14:30 25 Jan 2026", "25. 1. 2026, 14:30", "Jan 25 14:30 2026"),
    ],
)
def test_a_date_in_any_plain_spelling_is_read(spelling):
    assert only(file(f'id,text,timestamp\n1,a,"{spelling}"')).timestamp == datetime(2026, 1, 25, 14, 30)


@pytest.mark.parametrize(
    ("spelling", "hours"),
    [
        *(("2026-07-25 14:30 PDT", -7), ("7/25/2026 2:30 PM est", -5), ("Sat Jul 25 14:30:00 CEST 2026", 2)),
        *(("25 Jul 2026 14:30 GMT+2", 2), ("2026-07-25 14:30 ET", -4), ("2026-07-25 14:30 Europe/London", 1)),
        *(("2026-07-25 14:30 (Pacific Standard Time)", -8), ("2026-07-25T14:30+02:00[Europe/Paris]", 2)),
        *(("Sat Jul 25 2026 14:30:00 GMT-0400 (Eastern Daylight Time)", -4), ("7/25/26 14:30 +0530", 5.5)),
        *(("2026-07-25 14:30 IST", None), ("2026-07-25 2:30 p.m. local time", None)),
    ],
)
def test_a_zone_s_name_is_followed_where_it_is_certain_and_never_costs_the_row(spelling, hours, recwarn):
    moment = only(file(f'id,text,timestamp\n1,a,"{spelling}"')).timestamp
    assert moment.replace(tzinfo=None) == datetime(2026, 7, 25, 14, 30)
    assert moment.utcoffset() == (hours and timedelta(hours=hours)) and not recwarn


@pytest.mark.parametrize(
    "spelling", ["March 2026", "5 March", "14:30", "25/01/2026", "010226 10:00", "Monday", "2/30/26"]
)
def test_a_date_is_never_completed_or_turned_round(spelling):
    assert "not a date" in only(file(f"id,text,timestamp\n1,a,{spelling}", date_order="month-first")).message


def test_one_stray_byte_does_not_garble_a_text_file():
    assert only(file("≥5 µg ".encode() + b"\x93a day\x94", "n.txt")).text == "≥5 µg “a day”"


def test_an_ambiguous_date_is_named_as_such_until_a_flag_settles_it():
    data = "id,text,timestamp\n1,a,01/02/2026"
    assert "ambiguous" in only(file(data)).message
    assert [only(file(data, date_order=order)).timestamp.month for order in ("day-first", "month-first")] == [2, 1]


@pytest.mark.parametrize("text", ["\n\nOK\r\nasthma ", "[**Name**] has gout", "{x} gout", "MSH was high", "<5 mm, BP"])
def test_a_text_file_is_one_note_and_is_not_trimmed(text):
    assert file(text, "n.txt") == [Note(note_id="doc", text=text)]


def test_a_damaged_feed_does_not_pass_for_a_text():
    assert gist(file("oops", "n.json")) == ["invalid_json"]
    assert gist(file("oops\n" + LINES)) == ["invalid_json", "1", "2"]
    assert gist(file("PID|1||P1\r", "n.hl7")) == ["invalid_hl7"]
    assert gist(file(gzip.compress(CSV.encode())[:-9]))[-1] == "unreadable_file"


@pytest.mark.parametrize(
    ("opening", "item"),
    [("id,text\n", "1,{}\n"), ("", '{{"id":1,"text":"{}"}}\n'), ("[", '{{"id":1,"text":"{}"}},'), ("", oru(obx("{}")))],
    ids=["csv", "lines", "array", "hl7"],
)
def test_a_large_file_streams_and_characters_survive_the_chunks_edges(opening, item):
    text = "Ménière 🙂 " * 500
    data = (opening + item.format(text) * 400 + "]" * (opening == "[")).encode()
    stream = io.BufferedReader(io.BytesIO(data))
    outcomes = read_file(stream, PurePath("notes"), None, ReadOptions())
    assert next(outcomes).text == text
    assert stream.tell() < len(data) / 4
    assert [note.text for note in outcomes] == [text] * 399


def test_an_id_with_a_thousands_separator_is_not_taken_for_a_smaller_one():
    notes = file('id,mrn,text\n2,7.0,a\n"2,000",7.000,b\n1234.000,"7,00",c\n')
    assert [(note.note_id, note.patient_id) for note in notes] == [("2", "7"), ("2,000", "7.000"), ("1234", "7")]


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("n.csv", 'id,text\ndoc,"Gout\nMSH|^~\\&|EHR"'),
        ("n.html", '<html><script type="application/ld+json">\n{"a": 1}\n</script><p>Gout'),
        ("n.rtf", '{\\rtf1 Gout\n{"mild"}}'),
    ],
)
def test_a_line_that_looks_like_a_feed_does_not_make_one_of_a_table_or_a_document(name, data):
    assert only(file(data, name)).text.startswith("Gout")


def test_a_retraction_with_a_list_of_objects_is_no_envelope():
    assert only(file({"id": 1, "status": "Retracted", "authors": [{"name": "A"}]})).status == "retracted"


def test_a_machine_with_no_table_of_zones_still_reads_the_row(monkeypatch):
    monkeypatch.setattr(zones, "_keys", dict)
    assert only(file("id,text,timestamp\n1,a,2026-07-25 14:30 ET")).timestamp == datetime(2026, 7, 25, 14, 30)
