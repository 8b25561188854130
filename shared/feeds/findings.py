"""Tell a report that comes as coded answers from a lab result, which comes in the same form."""

import re
from collections.abc import Sequence
from typing import NamedTuple

LAB_VALUE = re.compile(r"(not |non-?)?(pos(itive)?|neg(ative)?|detected|reactive|(ab)?normal|none|yes|no)\W*", re.I)

# In these reports even a bare "Positive" is a finding.
_CHECKLIST = re.compile(r"synoptic|cancer (case|checklist|protocol)|biomarker|(gen|rone) receptor|\bher-?2\b", re.I)
_REPORT_WORDS = re.compile(
    r"patholog(y|ic)|histolog|cytolog|radiolog|biops[yi]|resection|excision|ectomy|diagnosis|impression|\bfindings"
    r"|cancer|tumou?r(?! marker)|malignan|neoplas|metasta|leuka?emia|\bmargins?\b|\bp?[tnm] (category|stage)|bi-?rads"
    r"|(carcin|sarc|lymph|melan|myel|blast|aden|gli|mesotheli)oma",
    re.I,
)


class Finding(NamedTuple):
    question: str
    answer: str

    def line(self) -> str:
        question = self.question.rstrip(": ")
        return f"{question}: {self.answer}" if question else self.answer


def speaks_as_report(text: str) -> bool:
    """Return whether the text has the words of pathology or imaging."""
    return bool(_CHECKLIST.search(text) or _REPORT_WORDS.search(text))


def is_synoptic(title: str, findings: Sequence[Finding]) -> bool:
    """Return whether these coded answers make a note by themselves."""
    words = "\n".join([title, *(finding.line() for finding in findings)])
    if all(LAB_VALUE.fullmatch(finding.answer) for finding in findings):
        return bool(findings and _CHECKLIST.search(words))
    return speaks_as_report(words)
