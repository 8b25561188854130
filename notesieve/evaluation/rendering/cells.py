"""Writes figures into cells and rows, the same for the terminal and for the page."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from notesieve.evaluation.trial import SERVED
from notesieve.measures.bootstrap import Estimate, Share

Figures = TypeVar("Figures")
NOTHING = "–"
_NAMES = {
    "ner": "NER alone",
    "threshold": "softmax threshold",
    "temperature": "temperature scaling",
    "mc_dropout": "MC dropout",
    "paper_tree": "the paper's tree",
}


@dataclass(frozen=True)
class Cell:
    text: str
    interval: str = ""
    counts: str = ""


@dataclass(frozen=True)
class Row:
    name: str
    cells: Sequence[Cell]
    served: bool = False  # stands out from the baselines


@dataclass(frozen=True)
class Table:
    title: str
    caption: str
    columns: Sequence[str]
    groups: Sequence[Sequence[Row]]  # a rule is drawn between groups

    def by_column(self) -> list[tuple[Cell, ...]]:
        return list(zip(*(row.cells for group in self.groups for row in group), strict=True))

    def headings(self) -> list[tuple[str, bool]]:
        """Each comes with whether its column holds intervals or counts, which changes how it is aligned."""
        detailed = [any(cell.interval or cell.counts for cell in cells) for cells in self.by_column()]
        return list(zip(self.columns, detailed, strict=True))


def stage_rows(by_stage: Mapping[str, Figures], cells: Callable[[Figures], Iterable[Cell]]) -> list[Row]:
    return [Row(stage_name(stage), list(cells(figures)), stage == SERVED) for stage, figures in by_stage.items()]


def stage_name(stage: str) -> str:
    return _NAMES.get(stage, stage)


def budget_name(budget: float) -> str:
    return f"{budget * 100:g}%"


def count(value: int) -> Cell:
    return Cell(f"{value:,}")


def number(value: float | None) -> Cell:
    return Cell(NOTHING if value is None else f"{value:.3f}")


def score(estimate: Estimate) -> Cell:
    """It reads as 0.912."""
    return _cell(estimate, number(estimate.value).text, "{:.3f}–{:.3f}", scale=1)


def percent(estimate: Estimate) -> Cell:
    """It reads as 4.8%."""
    return _cell(estimate, NOTHING if estimate.value is None else f"{estimate.value:.1%}", "{:.1f}–{:.1f}", scale=100)


def points(difference: Estimate) -> Cell:
    """It reads as +12.0 points."""
    text = NOTHING if difference.value is None else f"{difference.value * 100:+.1f} points"
    return _cell(difference, text, "{:+.1f} to {:+.1f}", scale=100)


def _cell(estimate: Estimate, text: str, interval: str, scale: int) -> Cell:
    low, high = estimate.low, estimate.high
    return Cell(
        text,
        "" if low is None or high is None else interval.format(low * scale, high * scale),
        f"{estimate.count:,}/{estimate.total:,}" if isinstance(estimate, Share) and estimate.total else "",
    )
