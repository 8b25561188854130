"""Documents in OBX segments of type ED, whole or cut into pieces."""

import re
from typing import NamedTuple

from notesieve.shared.feeds.documents.attachments import Rendition, read_document
from notesieve.shared.feeds.documents.encodings import from_base64
from notesieve.shared.feeds.hl7.messages import Segment
from notesieve.shared.feeds.outcomes import FeedError

# How PDF, RTF, HTML and XML start in base64.
OPENS_BASE64 = re.compile(r"\s*(JVBERi0|e1xydGY|PGh0bWw|PCFET0NUWVBF|PD94bWw)")
_PICTURE = re.compile(r"\b(im|image|jpe?g|png|gif|tiff?|bmp|dicom|au|audio|video)\b", re.IGNORECASE)
_LONGEST_TYPE = 16


class Encapsulated(NamedTuple):
    kind: str
    encoding: str
    data: str


def encapsulated(obx: Segment) -> Encapsulated:
    """Senders drop or add components, so the encoding is looked for and the rest placed by it."""
    separator = obx.delimiters.component
    parts = obx.raw(5).split(separator, 6)
    for index, part in enumerate(parts[:6]):
        if len(part) <= _LONGEST_TYPE and (encoding := part.strip().upper()) in ("BASE64", "B64", "HEX", "A"):
            return Encapsulated(" ".join(parts[1:index]), encoding, separator.join(parts[index + 1 :]))
    has_data = len(parts) in (1, 5) or len(parts[-1]) > _LONGEST_TYPE
    return Encapsulated(" ".join(parts[1:-1]), "", parts[-1] if has_data else "")


def is_picture(obx: Segment) -> bool:
    kind, _, data = encapsulated(obx)
    return bool(_PICTURE.search(kind)) and "pdf" not in kind.lower() and not OPENS_BASE64.match(data)


def attachment_pieces(observations: list[Segment]) -> list[list[Segment]]:
    """Returns the pieces of each document.

    A piece goes on from the last unless it starts a document or is of another type.
    """
    documents: list[list[Segment]] = []
    last_kind = None
    for obx in observations:
        kind, _, data = encapsulated(obx)
        if not documents or OPENS_BASE64.match(data) or (kind.strip() and kind != last_kind):
            documents.append([])
            last_kind = kind
        documents[-1].append(obx)
    return [pieces for pieces in documents if not is_picture(pieces[0])]


def read_attachment(pieces: list[Segment]) -> Rendition:
    first = pieces[0]
    kind, encoding, _ = encapsulated(first)
    values = [encapsulated(obx).data for obx in pieces]
    is_text = encoding == "A" or values[0].startswith(("{", "<")) or (not encoding and " " in values[0])
    if is_text and not OPENS_BASE64.match(values[0]):
        return read_document("\n".join(map(first.text, values)).encode(), kind)
    marks = first.delimiters
    # A repetition may say again what the data is before it goes on.
    repetitions = (part.rstrip(marks.component) for value in values for part in value.split(marks.repetition))
    encoded = "".join(first.unescape(part.rpartition(marks.component)[2]) for part in repetitions)
    try:
        data = bytes.fromhex(encoded) if encoding == "HEX" else from_base64(encoded)
    except ValueError:
        raise FeedError("bad_attachment", "the attachment is not valid hexadecimal") from None
    return read_document(data, f"{kind}; charset={first.charset or ''}") if data else Rendition("plain", "")
