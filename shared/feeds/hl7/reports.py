"""A message's notes: one for each TXA of an MDM, and for each order of an ORU."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from notesieve.shared.feeds.dates import compact_time
from notesieve.shared.feeds.hl7.messages import Segment, decode_message, parse_segments, split_messages
from notesieve.shared.feeds.hl7.text import TEXT_TYPES, is_narrative, report_text, result_status
from notesieve.shared.feeds.notes import Draft
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Skipped, Unreadable

_MESSAGE_TYPE = re.compile(r"([A-Z][A-Z0-9]{2})(?:\W([A-Z0-9]{3})?.*|_(\w{3}))?", re.DOTALL)
_RESULT_MESSAGES = {"ORU", "OUL", "ORF"}
_WITHDRAWN = {"D", "W"}  # OBX-11: deleted, or posted in error
_UNVERIFIED = {"P", "R", "S", "I"}  # OBX-11 and OBR-25
_UNSIGNED = {"DI", "DO", "IN", "IP", "PA"}  # TXA-17


@dataclass(slots=True)
class _Report:
    head: Segment  # TXA or OBR
    order: Segment
    patient: tuple[str, str]
    observations: list[Segment] = field(default_factory=list)
    comments: list[Segment] = field(default_factory=list)


def read_hl7(chunks: Iterable[str], feed: str | None, *, decoded: bool) -> Iterator[Outcome]:
    """Unless `decoded`, each character of `chunks` is one byte, as each message names its own charset."""
    for line, message in split_messages(chunks):
        try:
            if isinstance(message, FeedError):
                raise message
            outcomes = list(_read_message(parse_segments(message if decoded else decode_message(message)), feed))
        except FeedError as error:
            outcomes = [error.outcome()]
        yield from (replace(outcome, line=line) if isinstance(outcome, Unreadable) else outcome for outcome in outcomes)


def _read_message(segments: list[Segment], feed: str | None) -> Iterator[Outcome]:
    header = segments[0]
    kind, event = _message_type(segments)
    if kind != "MDM" and kind not in _RESULT_MESSAGES:
        yield Skipped("other_type")
        return
    is_document = kind == "MDM" and any(segment.name == "TXA" for segment in segments)
    reports = _reports(segments, "TXA" if is_document else "OBR")
    if not reports:
        raise FeedError("invalid_hl7", f"the {kind} message has no TXA, OBR or OBX segment; it may be cut short")
    sender = ["^".join(header.repetitions(number)[0]).rstrip("^") for number in (3, 4)]
    source, sent = "|".join(sender) if any(sender) else feed or "hl7", compact_time(header.get(7))
    for report in reports:
        draft = Draft(
            source=source,
            note_id=_note_id(report.head, report.order),
            status="preliminary" if any(result_status(obx) in _UNVERIFIED for obx in report.observations) else "final",
            patient_id=report.patient[0],
            timestamp=sent,
            metadata={"format": "hl7v2", "event": f"{kind}^{event}", "patient_id_authority": report.patient[1]},
        )
        draft = _as_document(draft, report.head, event) if is_document else _as_result(draft, report)
        yield from _outcomes(draft, report, is_document)


def _outcomes(draft: Draft, report: _Report, is_document: bool) -> Iterator[Outcome]:
    standing = [obx for obx in report.observations if result_status(obx) not in _WITHDRAWN]
    text, fault = "", None
    if draft.status != "retracted" and (is_document or is_narrative(standing)):
        text, fault = report_text(standing, report.comments)
    withdrawn = (obx for obx in report.observations if result_status(obx) in _WITHDRAWN)
    if not text and not fault and any(obx.code(2) in (*TEXT_TYPES, "ED") for obx in withdrawn):
        draft = replace(draft, status="retracted")
    return draft.outcomes(text, fault)


def _message_type(segments: list[Segment]) -> tuple[str, str]:
    for number in (9, 8, 10, 7):  # hand-made headers are often a field out
        if found := _MESSAGE_TYPE.fullmatch(segments[0].raw(number).strip().upper()):
            recorded = next((segment.code(1) for segment in segments if segment.name == "EVN"), "")
            return found[1], found[2] or found[3] or recorded
    raise FeedError("invalid_hl7", "MSH-9 gives no message type")


def _reports(segments: list[Segment], head_name: str) -> list[_Report]:
    nothing = replace(segments[0], fields=[""])
    reports: dict[object, _Report] = {}
    patient = _patient(next((segment for segment in segments if segment.name == "PID"), nothing))
    report, order, after_text = None, nothing, False
    for index, segment in enumerate(segments):
        if segment.name == "PID" and (named := _patient(segment)) != patient:
            report, order, patient = None, nothing, named
        elif segment.name == "ORC":
            order = segment
        elif segment.name == head_name:
            # Orders that share a number are one report. Apart, each would pass for an edit of the last.
            key = (patient, _note_id(segment, order) or index)
            report = reports.setdefault(key, _Report(segment, order, patient))
            order = nothing
        elif segment.name == "OBX" and (report or head_name == "OBR"):
            report = report or reports.setdefault(index, _Report(nothing, order, patient))
            report.observations.append(segment)
        elif segment.name == "NTE" and report and after_text:
            report.comments.append(segment)
        if segment.name != "NTE":
            after_text = (
                segment.name == "OBX" and segment.code(2) in TEXT_TYPES and result_status(segment) not in _WITHDRAWN
            )
    return list(reports.values())


def _patient(pid: Segment) -> tuple[str, str]:
    """An id and its assigning authority: the record number, and a social security number only as a last resort."""
    for number in (3, 2, 4):
        if ids := [[*parts, "", "", "", ""] for parts in pid.repetitions(number) if parts[0]]:
            best = min(
                ids, key=lambda parts: (parts[4].upper() not in ("MR", "MRN"), parts[4].upper() in ("SS", "SSN"))
            )
            return best[0], best[3]
    return "", ""


def _note_id(head: Segment, order: Segment) -> str:
    if head.name == "TXA":
        return head.get(12, 1, 3, 2)  # some senders fill only the universal id
    return head.get(3) or order.get(3) or head.get(2) or order.get(2)


def _as_document(draft: Draft, txa: Segment, event: str) -> Draft:
    parent = txa.get(13, 1, 3, 2)
    is_replacement = event in ("T09", "T10")
    status = "preliminary" if txa.code(17) in _UNSIGNED else "final" if txa.code(17) in ("AU", "LA") else draft.status
    # On a replacement, "obsolete" speaks of the parent.
    if event == "T11" or txa.code(19) == "CA" or (txa.code(19) == "OB" and not is_replacement):
        status = "retracted"
    return replace(
        draft,
        status=status,
        note_type=txa.get(2, 2, 1),
        timestamp=compact_time(txa.get(4)) or compact_time(txa.get(6)) or draft.timestamp,
        replaces=[(draft.source, parent)] if is_replacement else [],
        appends=parent if event in ("T05", "T06") else "",
        metadata={**draft.metadata, "parent_id": parent},
    )


def _as_result(draft: Draft, report: _Report) -> Draft:
    obr, status = report.head, draft.status
    could_be_text = not report.observations or any(obx.code(2) in (*TEXT_TYPES, "ED") for obx in report.observations)
    if (obr.code(25) == "X" or report.order.code(1) in ("CA", "OC", "CR")) and could_be_text:
        status = "retracted"
    elif obr.code(25) in (*_UNVERIFIED, "A", "O"):
        status = "preliminary"
    return replace(
        draft, status=status, note_type=obr.get(4, 2, 1), timestamp=compact_time(obr.get(7)) or draft.timestamp
    )
