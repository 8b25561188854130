"""What `fit --feedback` tells of the repair."""

from rich.table import Table

from notesieve.measures.bootstrap import Estimate
from notesieve.repair.comparison import Appraisal


def summary(comparison: Appraisal) -> Table:
    table = Table("", title="On held-out reviews, with 95% intervals", title_justify="left", box=None)
    for heading in ("Current", "New", "Change"):
        table.add_column(heading, justify="right")
    for name, row, style in (
        ("True positives lost", comparison.lost, ".1%"),
        ("False positives removed", comparison.removed, ".1%"),
        (f"Removed, with both cut to lose {comparison.budget:.1%}", comparison.removed_at_budget, ".1%"),
        ("Brier score (lower is better)", comparison.brier, ".3f"),
    ):
        table.add_row(name, _cell(row.current, style), _cell(row.new, style), _cell(row.change, f"+{style}"))
    return table


def recommendation(comparison: Appraisal) -> str:
    if comparison.promote:
        return f"Promote: the new bundle {', and '.join(comparison.gains)}."
    if comparison.setbacks:
        return f"Do not promote: on these reviews the new bundle {', and '.join(comparison.setbacks)}."
    return "Do not promote: these reviews show no gain beyond chance. More reviews may."


def _cell(estimate: Estimate, style: str) -> str:
    interval = "" if estimate.low is None else f"\n[dim]{estimate.low:{style}} to {estimate.high:{style}}"
    return f"{estimate.value:{style}}{interval}"
