"""Reads a message's notes: one for each TXA of an MDM, and for each order of an ORU."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from notesieve.shared.feeds.dates import compact_time
from notesieve.shared.feeds.hl7.answers import CODED_TYPES, NUMERIC_TYPES, has_synoptic_answers
from notesieve.shared.feeds.hl7.messages import Segment, decode_message, parse_segments, split_messages
from notesieve.shared.feeds.hl7.orders import Report, find_reports
from notesieve.shared.feeds.hl7.text import (
    TEXT_TYPES,
    WITHDRAWN,
    comments_text,
    is_narrative,
    report_text,
    result_status,
)
from notesieve.shared.feeds.notes import Draft
from notesieve.shared.feeds.outcomes import FeedError, Outcome, Skipped, at_line

_MESSAGE_TYPE = re.compile(r"([A-Z][A-Z0-9]{2})(?:\W([A-Z0-9]{3})?.*|_(\w{3}))?", re.DOTALL)
_RESULT_MESSAGES = {"ORU", "OUL", "ORF"}
_UNVERIFIED = {"P", "R", "S", "I"}  # OBX-11
_UNFINISHED = {*_UNVERIFIED, "A", "M", "N", "O"}  # OBR-25
_UNSIGNED = {"DI", "DO", "IN", "IP", "PA"}  # TXA-17


def read_hl7(chunks: Iterable[str], feed: str | None, *, decoded: bool) -> Iterator[Outcome]:
    """Unless `decoded`, each character of `chunks` is one byte, as each message names its own charset."""
    for line, message in split_messages(chunks):
        try:
            if isinstance(message, FeedError):
                raise message
            outcomes = list(_read_message(parse_segments(message if decoded else decode_message(message)), feed))
        except FeedError as error:
            outcomes = [error.outcome()]
        yield from (at_line(outcome, line) for outcome in outcomes)


def _read_message(segments: list[Segment], feed: str | None) -> Iterator[Outcome]:
    header = segments[0]
    kind, event = _message_type(segments)
    if kind != "MDM" and kind not in _RESULT_MESSAGES:
        yield Skipped("other_type")
        return
    is_document = kind == "MDM" and any(segment.name == "TXA" for segment in segments)
    reports = find_reports(segments, "TXA" if is_document else "OBR", orc_follows=kind == "OUL" and event != "R21")
    if not reports:
        raise FeedError("invalid_hl7", f"the {kind} message has no TXA, OBR or OBX segment; it may be cut short")
    sender = ["^".join(header.repetitions(number)[0]).rstrip("^") for number in (3, 4)]
    source, sent = "|".join(sender) if any(sender) else feed or "hl7", compact_time(header.get(7))
    for report in reports:
        draft = Draft(
            source=source,
            note_id=report.note_id,
            status="preliminary" if any(result_status(obx) in _UNVERIFIED for obx in report.observations) else "final",
            patient_id=report.patient.id,
            timestamp=sent,
            metadata={"format": "hl7v2", "event": f"{kind}^{event}", "patient_id_authority": report.patient.authority},
        )
        draft = _as_document(draft, report.head, event) if is_document else _as_result(draft, report)
        yield from _outcomes(draft, report, is_document)


def _outcomes(draft: Draft, report: Report, is_document: bool) -> Iterator[Outcome]:
    if draft.status == "retracted":
        return draft.outcomes("")
    standing = [obx for obx in report.observations if result_status(obx) not in WITHDRAWN]
    if draft.note_id and _omits_text(standing):
        return _supplement(draft, report, standing)
    text, fault = _text(report, standing, is_document)
    withdrawn = [obx for obx in report.observations if result_status(obx) in WITHDRAWN]
    if not text and not fault and _could_be_note(report.head, withdrawn):
        draft = replace(draft, status="retracted")
    return draft.outcomes(text, fault)


def _text(report: Report, observations: list[Segment], is_document: bool) -> tuple[str, FeedError | None]:
    synoptic = has_synoptic_answers(report.head, observations)
    if is_document or synoptic or is_narrative(observations):
        return report_text(observations, report.comments, synoptic=synoptic)
    return "", None


def _could_be_note(head: Segment, observations: list[Segment]) -> bool:
    return any(obx.code(2) in (*TEXT_TYPES, "ED") for obx in observations) or has_synoptic_answers(head, observations)


def _omits_text(observations: list[Segment]) -> bool:
    """OBX-11 `U` makes an earlier result final without sending it again, although some senders do send it."""
    unchanged = [obx for obx in observations if result_status(obx) == "U"]
    resent = {obx.raw(3) for obx in unchanged if obx.raw(5).strip()}
    return any(obx.code(2) in (*TEXT_TYPES, *CODED_TYPES, "ED") and obx.raw(3) not in resent for obx in unchanged)


def _supplement(draft: Draft, report: Report, observations: list[Segment]) -> Iterator[Outcome]:
    """What comes beside omitted text is an addendum, named by its first OBX so that a correction of it is an edit."""
    sent = [obx for obx in observations if obx.raw(5).strip() or result_status(obx) != "U"]
    first = next((obx for obx in sent if obx.raw(5).strip() and result_status(obx) != "U"), observations[0])
    place = ".".join(filter(None, (first.get(1), first.get(3, 1, 2), first.get(4))))
    metadata = {**draft.metadata, "supplement": True}
    addendum = replace(draft, note_id=f"{draft.note_id}+{place}", appends=draft.note_id, metadata=metadata)
    text, fault = _text(report, sent, report.head.name == "TXA")
    return addendum.outcomes(text or comments_text(report.comments), fault)


def _message_type(segments: list[Segment]) -> tuple[str, str]:
    for number in (9, 8, 10, 7):  # hand-made headers are often a field out
        if found := _MESSAGE_TYPE.fullmatch(segments[0].raw(number).strip().upper()):
            recorded = next((segment.code(1) for segment in segments if segment.name == "EVN"), "")
            return found[1], found[2] or found[3] or recorded
    raise FeedError("invalid_hl7", "MSH-9 gives no message type")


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


def _as_result(draft: Draft, report: Report) -> Draft:
    obr, status = report.head, draft.status
    has_values = any(obx.raw(5) or obx.code(2) in NUMERIC_TYPES for obx in report.observations)
    if report.is_cancelled and (not has_values or _could_be_note(obr, report.observations)):
        status = "retracted"
    elif obr.code(25) in _UNFINISHED:
        status = "preliminary"
    return replace(
        draft, status=status, note_type=obr.get(4, 2, 1), timestamp=compact_time(obr.get(7)) or draft.timestamp
    )
