"""Prints the report in a terminal."""

import shutil
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table as Grid
from rich.text import Text

from notesieve.display import output
from notesieve.display.styles import one_line
from notesieve.evaluation.examples import PATIENT_DATA
from notesieve.evaluation.rendering.cells import Cell, Table
from notesieve.evaluation.rendering.example_view import CAPTION, ExampleLines, example_lines
from notesieve.evaluation.rendering.tables import tables
from notesieve.evaluation.report import Report

_PIPE_WIDTH = 150  # at which no figure wraps


def print_report(report: Report) -> None:
    console = output.console()
    console.width = shutil.get_terminal_size().columns if console.is_terminal else _PIPE_WIDTH
    if report.examples is not None:
        console.print(PATIENT_DATA, style="bold red")
    console.print(_plain(f"Bundle {report.bundle} on {report.backend}", "bold"))
    console.print(f"{report.notes:,} notes, {report.mentions:,} mentions, {report.predictions:,} predictions")
    console.print("In brackets: the 95% interval from a bootstrap over notes. After it: the counts.", style="dim")
    for table in tables(report).values():
        console.print()
        console.print(_plain(table.title, "bold"))
        console.print(_plain(table.caption, "dim"))
        console.print(_grid(table))
    if examples := example_lines(report):
        console.print("\nCommonest errors", style="bold")
        console.print(CAPTION, style="dim")
        for label, lines in examples.items():
            _print_examples(console, label, lines)


def _print_examples(console: Console, label: str, examples: Sequence[ExampleLines]) -> None:
    console.print()
    console.print(_plain(label, "bold underline"))
    for each in examples:
        console.print(Text.assemble((f"{each.kind}, {each.tally}: ", "bold"), each.detail, (f"  {each.place}", "dim")))
        # The brackets mark the words where styles are lost, as in a pipe.
        marked = (f"[{each.text}]", "bold yellow")
        console.print(Padding.indent(Text.assemble(each.before, marked, each.after), 4))


def _grid(table: Table) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    columns = table.by_column()
    grid.add_column(overflow="fold")
    for heading, detailed in table.headings():
        grid.add_column(_plain(heading), justify="left" if detailed else "right", overflow="fold")
    for group in table.groups:
        for row in group:
            grid.add_row(_plain(row.name), *map(_cell, row.cells, columns), style="bold" if row.served else None)
        grid.add_section()
    return grid


def _cell(cell: Cell, column: Sequence[Cell]) -> Text:
    text = Text(cell.text.rjust(max(len(other.text) for other in column)))
    details = " ".join(filter(None, (cell.interval and f"[{cell.interval}]", cell.counts)))
    return text.append(f" {details}", "dim not bold") if details else text


def _plain(text: str, style: str = "") -> Text:
    """Types and sources come from the corpus: neither markup nor escape codes in them take effect."""
    return Text(one_line(text), style)
