"""Reads a report's text from its OBX segments, in message order."""

import re
from collections.abc import Iterator
from itertools import groupby

from notesieve.shared.feeds.documents.attachments import Rendition, merge_renditions, read_document
from notesieve.shared.feeds.documents.encodings import from_base64
from notesieve.shared.feeds.findings import LAB_VALUE
from notesieve.shared.feeds.hl7.answers import CODED_TYPES, NUMERIC_TYPES, finding
from notesieve.shared.feeds.hl7.encapsulated import (
    OPENS_BASE64,
    attachment_pieces,
    encapsulated,
    is_picture,
    read_attachment,
)
from notesieve.shared.feeds.hl7.messages import Segment
from notesieve.shared.feeds.limits import check_attachments
from notesieve.shared.feeds.outcomes import FeedError

TEXT_TYPES = {"TX", "FT", "ST", ""}
WITHDRAWN = {"D", "W"}  # OBX-11: deleted, or posted in error

_RESULT_STATUS = re.compile(r"[CDFINOPRSUWX]")
_PROSE_WORDS = 5
_OPENS_MARKUP = re.compile(r"\s*<(!doctype html|\?xml|html|body|div|p|table|ClinicalDocument)[\s>]", re.IGNORECASE)
_ENDS_RTF_LINE = re.compile(r"(?:\\|\\E\\)(?:pard?|line|tab|cell|row)$")


def is_narrative(observations: list[Segment]) -> bool:
    """Tell a report from a lab result, whose values also come as strings."""
    has_numbers = any(obx.code(2) in NUMERIC_TYPES for obx in observations)
    return any(_is_document(obx) or _is_prose(obx, has_numbers) for obx in observations)


def _is_document(obx: Segment) -> bool:
    if obx.code(2) == "ED":
        return not is_picture(obx) or "tif" in encapsulated(obx).kind.lower()  # a TIFF is a fax or a scan
    return obx.code(2) == "RP" and "pdf" in obx.raw(5).lower()


def _is_prose(obx: Segment, has_numbers: bool) -> bool:
    value = _value(obx).strip()
    if obx.code(2) not in TEXT_TYPES or not re.search(r"[^\W\d]{2}", value):
        return False
    if obx.code(2) in ("TX", "FT"):  # a report corrected to "Normal" must still replace what it said before
        return not LAB_VALUE.fullmatch(value) or result_status(obx) == "C"
    if has_numbers or obx.raw(6) or obx.raw(7):
        return len(value.split(maxsplit=_PROSE_WORDS)) >= _PROSE_WORDS
    return not LAB_VALUE.fullmatch(value)


def report_text(
    observations: list[Segment], comments: list[Segment], *, synoptic: bool
) -> tuple[str, FeedError | None]:
    """Return the text that could be read, and what kept any more from us. Numbers count in a synoptic report only."""
    kinds = set(TEXT_TYPES)
    # A change of status may carry a code and no text, and must not replace the report by that code.
    if synoptic or any(_has_content(obx) for obx in observations):
        kinds |= CODED_TYPES | (NUMERIC_TYPES if synoptic else set())
    lines = [obx for obx in observations if obx.code(2) in kinds]
    attachments = attachment_pieces([obx for obx in observations if obx.code(2) == "ED"])
    documents, faults = [], []
    try:
        check_attachments(len(attachments))
        for read, segments in [(_read_lines, lines), *((read_attachment, pieces) for pieces in attachments)]:
            try:
                documents.append(read(segments))
            except FeedError as error:
                faults.append(error)
        text = merge_renditions(documents)
        faults += [document.fault for document in documents if document.fault]
    except FeedError as error:
        return "", error
    if not text:
        return "", next(iter(faults), None) or _why_no_text(observations)
    remarks = comments_text(comments)
    return f"{text}\n\n{remarks}" if remarks.strip() else text, next(iter(faults), None)


def comments_text(comments: list[Segment]) -> str:
    return "\n".join(nte.text(nte.raw(3)) for nte in comments)


def _has_content(obx: Segment) -> bool:
    if obx.code(2) == "ED":
        return bool(encapsulated(obx).data) and not is_picture(obx)
    return obx.code(2) in TEXT_TYPES and bool(obx.raw(5).strip())


def result_status(obx: Segment) -> str:
    return obx.code(11 + _stray_separators(obx))


def _why_no_text(observations: list[Segment]) -> FeedError | None:
    if any(obx.code(2) == "RP" and obx.raw(5) for obx in observations):
        return FeedError("unresolved_attachment", "the document is only a pointer (OBX-2 RP), which is never followed")
    if any(obx.code(2) == "ED" and is_picture(obx) and encapsulated(obx).data for obx in observations):
        return FeedError("no_text_layer", "the document is an image, which needs OCR")
    return None


def _stray_separators(obx: Segment) -> int:
    """Returns how many field separators the sender left unescaped in the text, judged by how far OBX-11 has moved."""
    if not (obx.raw(6) or obx.raw(7)) or obx.code(2) not in ("TX", "FT") or _RESULT_STATUS.fullmatch(obx.raw(11)):
        return 0
    for status in range(12, len(obx.fields)):
        if _RESULT_STATUS.fullmatch(obx.fields[status]) and not any(obx.fields[status - 5 : status - 3]):
            return status - 11
    return 0


def _value(obx: Segment) -> str:
    return obx.delimiters.field.join([obx.raw(5), *obx.fields[6 : 6 + _stray_separators(obx)]])


def _read_lines(lines: list[Segment]) -> Rendition:
    one_of_each_code = {obx.raw(3): obx for obx in lines if obx.raw(5)}.values()
    headings = {_heading(obx).casefold() for obx in one_of_each_code} - {""}
    blocks: list[str] = []
    for is_text, run in groupby(lines, key=lambda obx: obx.code(2) in TEXT_TYPES):
        if not is_text:
            blocks += (found.line() for found in map(finding, run) if found.answer)
        elif len(headings) < 2:
            blocks.append(_run_text(list(run)))
        else:
            blocks += _sections(list(run))
    return Rendition("plain", "\n\n".join(filter(None, blocks)))


def _sections(lines: list[Segment]) -> Iterator[str]:
    for _, group in groupby(lines, key=lambda obx: _heading(obx).casefold()):
        run = list(group)
        text, heading = _run_text(run), _heading(run[0])
        if text.strip():
            has_heading = text.lstrip().casefold().startswith(heading.casefold())
            yield text if has_heading else f"{heading}:\n{text}"


def _heading(obx: Segment) -> str:
    """Returns OBX-3's name, which is a section's where a report has several."""
    return obx.get(3, 2).removeprefix("Path report.").rstrip(":")


def _run_text(run: list[Segment]) -> str:
    """Lines of plain text, which from some line on may be the pieces of one document in RTF, HTML or base64."""
    lines: list[str] = []
    for index, obx in enumerate(run):
        value = _value(obx)
        line = obx.text(value)
        if OPENS_BASE64.match(line):
            data = from_base64("".join(obx.text(_value(piece)) for piece in run[index:]))
        elif line.lstrip().startswith("{\\rtf"):
            data = _join_rtf(run[index:]).encode()
        elif _OPENS_MARKUP.match(line):
            data = "\n".join(obx.text(_value(piece)) for piece in run[index:]).encode()
        else:
            lines.append(line)
            continue
        return "\n".join([*lines, read_document(data, "charset=utf-8" if data[:1] == b"<" else "").text])
    return "\n".join(lines)


def _join_rtf(run: list[Segment]) -> str:
    """Senders cut RTF at a fixed length, even inside a word or an escape, or else at its line ends."""
    pieces = [_value(obx) for obx in run]
    if not pieces[0].lstrip().startswith("{\\rtf"):  # where nothing is escaped, a tilde is RTF's own
        pieces = [piece.replace(run[0].delimiters.repetition, "\n") for piece in pieces]
    depth = 0
    for index, following in enumerate(pieces[1:]):
        depth += pieces[index].count("{") - pieces[index].count("}")
        if depth <= 0 or (_ENDS_RTF_LINE.search(pieces[index][-9:]) and not re.match(r" |[dx](\b|\d)", following)):
            pieces[index] += "\n"
    return run[0].unescape("".join(pieces))
