"""Lays out the kinds of error as tables."""

from collections import Counter
from collections.abc import Sequence

from notesieve.evaluation.errors import Confusion
from notesieve.evaluation.rendering.cells import Cell, Row, Table, count, number, percent, stage_rows
from notesieve.evaluation.report import NER, Report
from notesieve.evaluation.trial import SERVED

# The keys are the fields of `Errors`.
KINDS = {
    "wrong_label": "Wrong label",
    "wrong_span": "Wrong span",
    "wrong_span_and_label": "Both wrong",
    "spurious": "Spurious",
    "missed": "Missed",
}
_CONFUSIONS_SHOWN = 10


def error_tables(report: Report) -> dict[str, Table]:
    found = {"type_errors": _by_type(report)}
    if report.confusions:
        found["confusions"] = _confusions(report.confusions)
    found["errors"] = Table(
        "Kinds of error",
        "The first three overlap a mention, and a spurious prediction overlaps none. "
        "A missed mention is overlapped by no prediction.",
        list(KINDS.values()),
        [stage_rows(report.errors, lambda errors: [count(getattr(errors, kind)) for kind in KINDS])],
    )
    found["wholly_wrong"] = Table(
        "Wholly wrong",
        "These are the kept predictions that overlap no mention of their type.",
        ("Share",),
        [stage_rows(report.wholly_wrong, lambda wrong: [percent(wrong)])],
    )
    if report.lookalikes:
        found["lookalikes"] = Table(
            "Look-alikes",
            "These listed spans only resemble a type, and a kept prediction of that type overlaps them.",
            ("Let through",),
            [stage_rows(report.lookalikes, lambda passed: [percent(passed)])],
        )
    return found


def _by_type(report: Report) -> Table:
    mistaken: Counter[str] = Counter()
    for each in report.confusions:
        mistaken[each.labelled] += each.count

    def row(label: str) -> Row:
        made, kept = (vars(report.errors_by_type[label][stage]) for stage in (NER, SERVED))
        f1 = number(report.by_type[label][SERVED].f1.value)
        wrong = [_with_caught(made[kind], made[kind] - kept[kind]) for kind in KINDS if kind != "missed"]
        return Row(label, [f1, *wrong, count(made["missed"]), count(mistaken[label])])

    return Table(
        "Errors by type",
        "The worst type comes first. Four columns count its wrong predictions, with those that the filter caught in "
        "parentheses. The last two count its mentions that the NER missed, or took for another type.",
        ("Strong F1", *KINDS.values(), "Taken for another"),
        [[row(label) for label in report.errors_by_type]],
    )


def _with_caught(made: int, caught: int) -> Cell:
    return Cell(f"{made:,}", counts=f"({caught:,})" if made else "")


def _confusions(confusions: Sequence[Confusion]) -> Table:
    shown = confusions[:_CONFUSIONS_SHOWN]
    rest = f" The JSON has {len(confusions) - len(shown):,} rarer pairs too." if len(shown) < len(confusions) else ""
    return Table(
        "Which type is taken for which",
        f"A prediction of one type overlaps a mention of another, on the right span or not.{rest}",
        ("Times", "Caught"),
        [
            [
                Row(f"{each.labelled} taken for {each.predicted}", [count(each.count), count(each.caught)])
                for each in shown
            ]
        ],
    )
