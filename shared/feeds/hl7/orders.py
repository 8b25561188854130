"""Sort a message's segments into reports: one for each TXA of an MDM, and for each order of an ORU."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from notesieve.shared.feeds.hl7.messages import Segment
from notesieve.shared.feeds.hl7.text import TEXT_TYPES, WITHDRAWN, result_status
from notesieve.shared.feeds.notes import is_social_security


class Patient(NamedTuple):
    id: str
    authority: str


@dataclass(slots=True)
class Report:
    head: Segment  # TXA or OBR
    order: Segment  # ORC
    patient: Patient
    observations: list[Segment] = field(default_factory=list)
    comments: list[Segment] = field(default_factory=list)

    @property
    def note_id(self) -> str:
        if self.head.name == "TXA":
            return self.head.get(12, 1, 3, 2)  # some senders fill only the universal id
        return self.head.get(3) or self.order.get(3) or self.head.get(2) or self.order.get(2)

    @property
    def is_cancelled(self) -> bool:
        return self.head.name != "TXA" and (self.head.code(25) == "X" or self.order.code(1) in ("CA", "OC", "CR"))


def find_reports(segments: list[Segment], head_name: str, *, orc_follows: bool) -> list[Report]:
    """`orc_follows` is whether the message's structure puts each ORC after its OBR."""
    groups: dict[object, list[Report]] = {}
    for index, report in enumerate(_split(segments, head_name, orc_follows)):
        groups.setdefault((report.patient, report.note_id or index), []).append(report)
    return [_joined(group) for group in groups.values()]


def _joined(group: list[Report]) -> Report:
    """Orders that share a number are one report. Apart, each would pass for an edit of the last."""
    standing = [report for report in group if not report.is_cancelled] or group
    observations = [obx for report in standing for obx in report.observations]
    return replace(standing[0], observations=observations, comments=[nte for one in standing for nte in one.comments])


def _split(segments: list[Segment], head_name: str, orc_follows: bool) -> list[Report]:
    nothing = replace(segments[0], fields=[""])
    reports: list[Report] = []
    patient = _patient(next((segment for segment in segments if segment.name == "PID"), nothing))
    report, order, after_text = None, nothing, False
    for segment in segments:
        if segment.name == "PID" and (named := _patient(segment)) != patient:
            report, order, patient = None, nothing, named
        elif segment.name == "ORC" and report and _is_order_of(report, segment, orc_follows):
            report.order = segment
        elif segment.name == "ORC":
            order = segment
        elif segment.name == head_name:
            reports.append(report := Report(segment, order, patient))
            order = nothing
        elif segment.name == "OBX" and (report or head_name == "OBR"):
            if not report:
                reports.append(report := Report(nothing, order, patient))
            report.observations.append(segment)
        elif segment.name == "NTE" and report and after_text:
            report.comments.append(segment)
        if segment.name != "NTE":
            after_text = (
                segment.name == "OBX" and segment.code(2) in TEXT_TYPES and result_status(segment) not in WITHDRAWN
            )
    return reports


def _is_order_of(report: Report, orc: Segment, orc_follows: bool) -> bool:
    """Return whether an ORC belongs to the OBR before it. Senders mix the structures, so order numbers decide first."""
    if report.head.name != "OBR" or report.order.name:
        return False
    for number in (3, 2):
        if orc.get(number) and report.head.get(number):
            return orc.get(number) == report.head.get(number) and (orc_follows or not report.observations)
    return orc_follows and not report.observations


def _patient(pid: Segment) -> Patient:
    """Return the record number, and a social security number only as a last resort."""
    for number in (3, 2, 4):
        if ids := [[*parts, "", "", "", ""] for parts in pid.repetitions(number) if parts[0]]:
            best = min(ids, key=lambda parts: (parts[4].upper() not in ("MR", "MRN"), is_social_security(*parts[3:5])))
            return Patient(id=best[0], authority=best[3])
    return Patient("", "")
