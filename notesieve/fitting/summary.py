"""Tabulates how the filter that `fit` made did on held-out notes."""

import numpy as np
from rich.table import Table
from rich.text import Text

from notesieve.consumer.arrays import Bools
from notesieve.fitting.budget import FEWEST_RIGHT
from notesieve.fitting.fit import Fitted
from notesieve.measures.intervals import share_with_interval


def summary(fitted: Fitted) -> Table:
    table = Table("Type", title="On held-out notes, with 95% intervals", title_justify="left", box=None)
    for heading in ("Right", "Wrong", "True positives lost", "False positives removed"):
        table.add_column(heading, justify="right")
    _add_row(table, "all", fitted, np.ones(len(fitted.samples), dtype=bool))
    for index, label in enumerate(fitted.labels):
        _add_row(table, label, fitted, fitted.samples.label == index)
    if idle := [label for label, cut in fitted.cuts.items() if not cut]:
        table.caption_justify = "left"
        table.caption = Text(
            f"Nothing is flagged for {', '.join(idle)}: too little data for the budget "
            f"(a type needs at least {FEWEST_RIGHT} right predictions, and more for a small or confident budget)."
        )
    return table


def _add_row(table: Table, name: str, fitted: Fitted, rows: Bools) -> None:
    groups = (rows & fitted.samples.right, rows & ~fitted.samples.right)
    shares = (
        "{:.1%} ({:.1%} to {:.1%})".format(*share_with_interval(fitted.weak[group], fitted.samples[group]))
        if group.any()
        else "-"
        for group in groups
    )
    table.add_row(Text(name), *(str(group.sum()) for group in groups), *shares)
