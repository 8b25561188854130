"""Lays the report out as tables, which the terminal and the page both show."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from notesieve.assertions.score import AssertionScores
from notesieve.attributes.score import AttributeScores
from notesieve.evaluation.calibration import Calibration
from notesieve.evaluation.rendering.cells import (
    NOTHING,
    Cell,
    Row,
    Table,
    budget_name,
    count,
    number,
    percent,
    points,
    score,
    stage_name,
    stage_rows,
)
from notesieve.evaluation.rendering.error_tables import error_tables
from notesieve.evaluation.report import EXACT_LOSSES, NER, AtBudget, Report
from notesieve.evaluation.scores import CurvePoint, Outcome
from notesieve.evaluation.trial import SERVED
from notesieve.measures.bootstrap import Scores
from notesieve.vocabulary.score import ConceptScore

_SCORES = ("Precision", "Recall", "F1")
_TRADE = ("True positives lost", "False positives removed")


def tables(report: Report) -> dict[str, Table]:
    """Returns them by name, in the order of reading, without those that the corpus gives no ground for."""
    budget = budget_name(report.budget)
    found = {
        "overall": Table(
            "Strict scores",
            f"Span and label must both match. Each filter is at the bundle's budget of {budget}.",
            _SCORES,
            [stage_rows(report.overall, _scores)],
        ),
        "budgets": Table(
            "At each budget",
            "Every cut was fixed beforehand, on the calibration notes. "
            "The lead is over the baseline that removes most here, with a paired interval.",
            ("Budget", *_TRADE),
            [_budget_rows(each) for each in report.budgets],
        ),
        "exact": Table(
            "False positives removed, read off the curve",
            "Each cut is placed on these very notes to lose exactly this share of true positives. "
            "That compares how the filters rank; it is not what a deployed cut gives.",
            [f"Losing {budget_name(loss)}" for loss in EXACT_LOSSES],
            [stage_rows(report.at_exact_loss, _removed)],
        ),
        **_parts("type", report.by_type, list(report.overall)),
        **(_parts("source", report.by_source, list(report.overall)) if len(report.by_source) > 1 else {}),
        **error_tables(report),
        "calibration": Table(
            "Calibration",
            "ECE is the mean gap between probability and precision. "
            "On each topic, the mean probability should equal the precision.",
            ("ECE", "Strong: mean probability", "Strong: precision", "Weak: mean probability", "Weak: precision"),
            [stage_rows(report.calibration, _calibration)],
        ),
    }
    if assertions := report.assertions:
        found["found"] = _assertions("Assertions on found entities", "As served.", assertions.on_found_entities)
        found["gold"] = _assertions("Assertions on gold spans", "Without the NER.", assertions.on_gold_spans)
    if report.attributes:
        found["attributes"] = _attributes(report.attributes)
    if report.concepts:
        found["concepts"] = _concepts(report.concepts)
    return found


def every_stage(name: str, stages: Mapping[str, Outcome]) -> Table:
    """Returns one type or source in full."""
    return Table(name, "", (*_SCORES, *_TRADE), [stage_rows(stages, lambda each: [*_scores(each), *_trade(each)])])


def _scores(scores: Scores) -> list[Cell]:
    return [score(scores.precision), score(scores.recall), score(scores.f1)]


def _trade(outcome: Outcome) -> list[Cell]:
    return [percent(outcome.true_positives_lost), percent(outcome.false_positives_removed)]


def _budget_rows(at: AtBudget) -> list[Row]:
    rows = stage_rows(at.filters, lambda outcome: [Cell(budget_name(at.budget)), *_trade(outcome)])
    if lead := at.lead:
        cells = [Cell(""), points(lead.true_positives_lost), points(lead.false_positives_removed)]
        rows.append(Row(f"Lead over {stage_name(lead.baseline)}", cells))
    return rows


def _removed(curve: Sequence[CurvePoint]) -> list[Cell]:
    return [Cell(f"{point.false_positives_removed:.1%}") for point in curve] or [Cell(NOTHING)] * len(EXACT_LOSSES)


def _calibration(calibration: Calibration) -> Iterable[Cell]:
    yield number(calibration.expected_error)
    for topic in (calibration.strong, calibration.weak):
        yield from (number(topic.mean_probability), score(topic.precision))


def _parts(kind: str, parts: Mapping[str, Mapping[str, Outcome]], stages: Sequence[str]) -> dict[str, Table]:
    """Returns the tables of the types, or those of the sources."""

    def rows(cells: Callable[[Mapping[str, Outcome]], list[Cell]]) -> list[list[Row]]:
        return [[Row(name, cells(outcomes)) for name, outcomes in parts.items()]]

    def before_and_after(outcomes: Mapping[str, Outcome]) -> list[Cell]:
        scores = [Cell(cell.text) for stage in (NER, SERVED) for cell in _scores(outcomes[stage])]
        return [count(outcomes[NER].recall.total), *scores]

    return {
        f"{kind}_scores": Table(
            f"Scores by {kind}",
            "The worst comes first. Precision, recall and F1 are given for the NER alone, and for the strong topic.",
            ("Mentions", "NER P", "NER R", "NER F1", "Strong P", "Strong R", "Strong F1"),
            rows(before_and_after),
        ),
        f"{kind}_f1": Table(
            f"F1 by {kind}, after each filter",
            "Each filter is at the bundle's budget.",
            [stage_name(stage) for stage in stages],
            rows(lambda outcomes: [number(outcomes[stage].f1.value) for stage in stages]),
        ),
        f"{kind}_loss": Table(
            f"Loss by {kind}",
            "This is what the served filter sends to the weak topic.",
            _TRADE,
            rows(lambda outcomes: _trade(outcomes[SERVED])),
        ),
    }


def _assertions(title: str, caption: str, scores: AssertionScores) -> Table:
    accuracy = score(scores.accuracy)
    rows = [Row(name, _scores(each)) for name, each in scores.by_class.items()]
    return Table(title, f"{caption} Accuracy {accuracy.text} ({accuracy.counts or 'none'}).", _SCORES, [rows])


def _attributes(scores: AttributeScores) -> Table:
    opposite = percent(scores.opposite)
    caption = f"On found entities. Results of the opposite sign: {opposite.text} ({opposite.counts or 'none'})."
    return Table("Attributes", caption, _SCORES, [[Row(name, _scores(each)) for name, each in scores.by_name.items()]])


def _concepts(by_type: Mapping[str, Mapping[str, ConceptScore]]) -> Table:
    rows = [
        Row(f"{label} to {system}", [count(each.labelled), number(each.precision), number(each.recall)])
        for label, by_system in by_type.items()
        for system, each in by_system.items()
    ]
    caption = "On found entities whose concept the corpus gives, or names exactly."
    return Table("Concepts", caption, ("Mentions", "Precision", "Recall"), [rows])
