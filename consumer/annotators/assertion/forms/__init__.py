"""Reads forms: tick boxes, Yes and No columns, questionnaires, and signs such as (-).

A form means what its layout says, so these are rules and not weights.

text → rows of tokens (rows) → the replies among them (replies) → the entities that each is about (marks)
"""

import re
from collections.abc import Sequence
from itertools import chain

from notesieve.consumer.annotators.assertion.forms.marks import Mark, Marked, of_boxes, of_replies, of_signs
from notesieve.consumer.annotators.assertion.forms.replies import Column, columns_of, replies
from notesieve.consumer.annotators.assertion.forms.rows import RULES, TICKED, Row, rows
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.layout import Sentence, Span
from notesieve.consumer.annotators.words import listed
from notesieve.shared.events import Assertion

_ASSESSED = frozenset(listed(RULES["assessed"]))
_DENIED_ONLY_BY_A_BOX = frozenset(listed(RULES["denied_only_by_a_box"]))
_SIGNED_SECTIONS = frozenset(listed(RULES["signed_sections"]))
_TASK_SECTIONS = frozenset(listed(RULES["task_sections"]))
_TASK_LIST = re.compile(rf"\b(?:{'|'.join(listed(RULES['task_lists']))})\b")
_DENYING_LEAD = re.compile(rf"\b(?:{'|'.join(listed(RULES['denying_leads']))})\b")

_TICK = re.compile(TICKED)
_LINE_WITH_PLUS = re.compile(r"^ *\+[a-z]|[a-z]{3}[: \t]{1,40}\+\s*$|\t\+\t", re.MULTILINE)


def form_marks(document: Document) -> dict[Span, Mark]:
    """Returns what a form says of each entity that stands in one."""
    lower = document.lower
    sentence_of = {span: sentence for sentence in document.sentences for span in sentence.spans}
    note_has_signs = "+" in lower and _LINE_WITH_PLUS.search(lower) is not None
    marks: dict[Span, Mark] = {}
    columns: Sequence[Column] = ()
    for row in rows(lower, list(sentence_of)):
        if not row.entities:
            columns = columns_of(row) or columns
            continue
        sentence = sentence_of[next(iter(row.entities.values()))]
        for item, mark in _of_row(row, sentence, columns, note_has_signs):
            for span in filter(None, map(row.entities.get, item)):
                if _bears_on(mark, label=span[2]) and not (mark == "yes" and marks.get(span) == "unticked"):
                    marks[span] = mark
    if "unticked" in marks.values() and not _TICK.search(lower):
        is_task_list = _TASK_LIST.search(lower) is not None
        for span, mark in marks.items():
            if mark == "unticked" and (
                is_task_list or span[2] == "test" or sentence_of[span].section in _TASK_SECTIONS
            ):
                marks[span] = "task"
    return marks


def as_marked(weighed: Assertion, mark: Mark | None) -> Assertion:
    """Returns the assertion, once the form has had its say.

    A relative's illness is `family` whether affirmed or denied.
    """
    if weighed == "family" or mark == "relative":
        return "family"
    if mark in ("no", "negative", "unticked"):
        return "absent"
    if mark == "unknown" or (mark == "task" and weighed == "absent"):
        return "possible"
    return "present" if mark in ("yes", "ticked") and weighed == "absent" else weighed


def _of_row(row: Row, sentence: Sentence, columns: Sequence[Column], note_has_signs: bool) -> Marked:
    is_review = sentence.section in _SIGNED_SECTIONS or row.text.startswith("ros ")
    # A dash that opens a line is a bullet, unless other lines open with a plus.
    is_signed_line = note_has_signs and (is_review or row.shape == "-E")
    dashes_are_signs = is_signed_line if row.shape.startswith("-E") else is_review
    found = replies(row, columns)
    under_denial = _DENYING_LEAD.search(sentence.lead) is not None
    # A later mark replaces an earlier one.
    return chain(
        of_signs(row, dashes_are_signs, note_has_signs), of_boxes(row, found, under_denial), of_replies(row, found)
    )


def _bears_on(mark: Mark, label: str) -> bool:
    if mark in ("no", "negative", "unknown") and label in _DENIED_ONLY_BY_A_BOX:
        return False
    return not (mark in ("negative", "unknown") and label in _ASSESSED)
