"""A mutation fuzzer for the readers. For a longer run than the tests': python -m tests.support.fuzz SECONDS"""

import json
import random
import sys
import time
from typing import get_args

from notesieve.producer.mllp.acknowledgements import Answer, acknowledgements
from notesieve.shared.events import Note
from notesieve.shared.feeds import Reason, Unreadable
from tests.support import feeds as f

_RTF = f.rtf(r"\uc1 M\'e9\u8805?{\f1 m}{\v a}{\*\x b}{\pict\bin2 ab}10{\super 9}\par\f3\'9a\'62\cell\row")
_HTML = "<html><style>.a{display:none}</style><meta charset=utf-8><table><tr><td class=a>a<td>10<sup>9</sup>&lt;"
_NOTE = {"note_id": 1, "text": "Gout é", "timestamp": "2026-01-05T10:00:00Z", "revision": 2, "metadata": {"a": [1]}}
_RELATION = {"code": "replaces", "target": {"reference": "DocumentReference/a"}}
_DOCUMENT = f.document_reference(
    f.attachment(_HTML, "text/html; charset=utf-8"),
    {"url": "Binary/b"},
    {"url": "data:,a%20b"},
    relatesTo=[_RELATION],
    meta={"lastUpdated": "2026-01-05T10:00:00+01:00"},
    date="2026-01",
)
_COMPOSITION = {"resourceType": "Composition", "section": [{"title": "A", "text": {"div": "<div>Gout</div>"}}]}
_PARENT = '<relatedDocument typeCode="RPLC"><parentDocument><id root="1"/></parentDocument></relatedDocument>'

SEEDS = {
    "json": [_NOTE, json.dumps([_NOTE] * 2, indent=1), f"{json.dumps(_NOTE)}\n" * 2],
    "csv": ['Title\nid;text;date;metadata\n1;"a\n""b""";25 Jan 2026 2:30 PM +01:00;{}\n2.0;é;46047.5;\n3;c;1/25/26;'],
    "hl7": [
        f.oru(f.obx(r"One~b\.sp2\\XC3A9\ | c", name="A"), "NTE|1||a", f.obx(_RTF, "FT", name="B"), charset="8859/1"),
        f.mdm("T10", "N", f.obx(f"^TEXT^RTF^Base64^{f.b64(_RTF)}", "ED"), f.obx(_HTML), "ADD|a", parent="M"),
        "FHS|^~\\&|\r\x0b" + f.oru(f.obx("^TEXT^^Hex^476f7574", "ED")) + "\x1c\rFTS|1",
    ],
    "fhir": [
        f.bundle(_DOCUMENT, _COMPOSITION, {"resourceType": "Binary", "id": "b", **f.attachment(_RTF)}),
        '<DiagnosticReport xmlns="http://hl7.org/fhir"><id value="r"/><conclusion value="Gout"/></DiagnosticReport>',
    ],
    "cda": [
        '<?xml version="1.0" encoding="utf-8"?>' + f.cda("<table><tr><td>a&nbsp;</td></tr></table>", _PARENT),
        f.cda(body=f'<nonXMLBody><text representation="B64">{f.b64(_RTF)}</text></nonXMLBody>'),
    ],
    "html": [_HTML, _HTML.encode("utf-16")],
    "rtf": [_RTF],
    "pdf": [f.pdf("Gout\nRest", "Two")],
}
_SPLINTERS = [
    *(bytes([byte]) for byte in b'\0\r\n\t\x0b\x1c\xff\xe9|^~\\&{}[]<>",;:=-9 '),
    *(
        b"null",
        b"[]",
        b"{}",
        b"1e999",
        b"\\ud800",
        b"9" * 30,
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"&#0;",
        b"utf-16",
        b"0001",
    ),
]


def mutate(seed, chance):
    data = bytearray(f.as_bytes(seed))
    for _ in range(chance.choice([1, 1, 2, 4, 12])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 1, 1, 4, 20])
        other = chance.randrange(len(data) + 1)
        pieces = [b"", chance.randbytes(1), chance.choice(_SPLINTERS), data[other : other + 12], data[start:end] * 5]
        data[start:end] = chance.choice(pieces)
    return bytes(data)


def check(data):
    """Reads the bytes in every way, and gives the kinds of outcome."""
    as_record, as_file = f.record(data), f.file(data)
    assert as_record and as_file
    assert all(b"MSA" in answer for answer in acknowledgements(data, Answer("AE", "a cause")))
    for outcome in as_record + as_file:
        if isinstance(outcome, Note):
            assert f.only(f.record(outcome.model_dump_json())).text == outcome.text
        elif isinstance(outcome, Unreadable):
            assert outcome.reason in get_args(Reason) and outcome.message.isascii() and "Gout" not in outcome.message
    return [type(outcome).__name__ for outcome in as_record + as_file]


def main(seconds):
    chance = random.Random()
    for parser, seeds in SEEDS.items():
        runs, end = 0, time.process_time() + seconds
        while time.process_time() < end:
            data = mutate(chance.choice(seeds), chance)
            try:
                check(data)
            except Exception as error:
                error.add_note(f"input: {data!r}")
                raise
            runs += 1
        print(f"{parser}: {runs:,} inputs", flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
