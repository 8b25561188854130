"""Small feeds for tests and benchmarks, each built around the text that it is given."""

import base64
import io
import json
import zlib
from pathlib import PurePath
from typing import Any

from notesieve.shared.events import Note
from notesieve.shared.feeds import Outcome, decode_record
from notesieve.shared.feeds.columns import ReadOptions
from notesieve.shared.feeds.files import read_file

Json = dict[str, object]


def b64(data: str | bytes) -> str:
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def segment(name: str, **fields: str) -> str:
    """segment("TXA", f12="N1") puts N1 in TXA-12."""
    numbered = {int(key[1:]): value for key, value in fields.items()}
    return "|".join([name, *(numbered.get(number, "") for number in range(1, max(numbered) + 1))])


def hl7(
    kind: str,
    *segments: str,
    charset: str = "",
    patient: str = "P1^^^GENERAL^MR",
    control_id: str = "C1",
    end: str = "\r",
) -> str:
    header = f"MSH|^~\\&|EHR|GENERAL|NLP|HUB|20260105100000-0500||{kind}|{control_id}|P|2.5.1||||||{charset}"
    return end.join([header, *([f"PID|1||{patient}"] if patient else []), *segments, ""])


def obx(value: str, kind: str = "TX", status: str = "F", name: str = "") -> str:
    return segment("OBX", f1="1", f2=kind, f3=f"X^{name}", f5=value, f11=status)


def oru(*observations: str, note_id: str = "R1", status: str = "", **header: str) -> str:
    return hl7("ORU^R01", segment("OBR", f3=note_id, f4="CT^Chest CT", f25=status), *observations, **header)


def mdm(
    event: str,
    note_id: str,
    *observations: str,
    parent: str = "",
    completion: str = "AU",
    availability: str = "",
    **header: str,
) -> str:
    txa = segment("TXA", f2="PN", f12=note_id, f13=parent, f17=completion, f19=availability)
    return hl7(f"MDM^{event}", txa, *observations, **header)


def attachment(data: str | bytes, content_type: str = "text/plain") -> Json:
    return {"contentType": content_type, "data": b64(data)}


def document_reference(*attachments: Json, **fields: object) -> Json:
    content = [{"attachment": item} for item in attachments]
    subject = {"reference": "Patient/p1"}
    return {"resourceType": "DocumentReference", "id": "d1", "subject": subject, "content": content, **fields}


def bundle(*entries: Json, **fields: object) -> Json:
    listed = [{"resource": entry} if "resourceType" in entry else entry for entry in entries]
    return {"resourceType": "Bundle", "entry": listed, **fields}


def cda(narrative: str = "", header: str = "", body: str = "") -> str:
    body = body or f"<structuredBody><section><title>Plan</title><text>{narrative}</text></section></structuredBody>"
    return (
        '<ClinicalDocument xmlns="urn:hl7-org:v3"><id root="1.2.3" extension="c1"/>'
        '<effectiveTime value="202601051000-0500"/>'
        '<recordTarget><patientRole><id root="1.2.9" extension="p1"/></patientRole></recordTarget>'
        f"{header}<component>{body}</component></ClinicalDocument>"
    )


def rtf(body: str) -> str:
    fonts = r"{\f0 Arial;}{\f1\fcharset2 Symbol;}{\f2\fcharset204 Arial;}{\f3\fcharset128 Mincho;}"
    return rf"{{\rtf1\ansi\ansicpg1252{{\fonttbl{fonts}}}{body}}}"


def pdf(*pages: str, raw: bool = False, annotations: str = "") -> bytes:
    """A PDF with each text on a page. With `raw`, they are drawing instructions, in the fonts F, S and M."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for page in pages:
        lines = "" if raw else " ".join(f"({line}) Tj 0 -12 Td" for line in page.splitlines())
        stream = zlib.compress((page if raw else f"BT /F 10 Tf 20 780 Td {lines} ET").encode())
        fonts = "/F 3 0 R/S<</Subtype/Type1/BaseFont/Symbol>>/M<</Subtype/Type1/BaseFont/Courier>>"
        resources = f"/MediaBox[0 0 612 792]/Resources<</Font<<{fonts}>>>>/Annots[{annotations}]".encode()
        objects.append(b"<</Type/Page/Parent 2 0 R%s/Contents %d 0 R>>" % (resources, len(objects) + 2))
        objects.append(b"<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream" % (len(stream), stream))
    data, table = bytearray(b"%PDF-1.4\n"), bytearray(b"0000000000 65535 f \n")
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    size = len(objects) + 1
    ending = b"xref\n0 %d\n%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
    return bytes(data + ending % (size, table, size, len(data)))


def as_bytes(feed: object) -> bytes:
    return feed if isinstance(feed, bytes) else (feed if isinstance(feed, str) else json.dumps(feed)).encode()


def record(feed: object) -> list[Outcome]:
    """The outcomes of a Kafka record."""
    return list(decode_record(as_bytes(feed)))


def file(feed: object, name: str = "notes", **options: Any) -> list[Outcome]:
    """The outcomes of a file."""
    stream = io.BufferedReader(io.BytesIO(as_bytes(feed)))
    return list(read_file(stream, PurePath(name), "doc", ReadOptions(**options)))


def only(outcomes: list[Outcome]) -> Outcome:
    (outcome,) = outcomes
    return outcome


def gist(outcomes: list[Outcome]) -> list[str]:
    """Each note's id, and each other outcome's reason."""
    return [outcome.note_id if isinstance(outcome, Note) else outcome.reason for outcome in outcomes]
