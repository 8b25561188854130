"""Shows a comparison to a person, within 80 columns."""

from collections.abc import Iterator, Mapping
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from notesieve.comparison.changes import ASPECTS, Entity
from notesieve.comparison.report import ENTITY_COUNTS, STRONG_COUNTS, Report
from notesieve.display.styles import one_line

_LEFT_OUT = {
    "only_before": "only before",
    "only_after": "only after",
    "other_revision": "at different revisions",
    "retracted": "retracted in both",
    "incomplete": "with half a result",
}


def rendered(report: Report) -> Group:
    figures = [*_tables(report), *_examples(report)] if report.notes["compared"] else []
    return Group(*_head(report), *figures)


def _head(report: Report) -> Iterator[Text]:
    for side, run in (("Before", report.before), ("After", report.after)):
        bundles = ", ".join(f"bundle {bundle} ({notes:,} notes)" for bundle, notes in run.bundles.most_common())
        yield Text.assemble((f"{side}: ", "bold"), one_line(", ".join(filter(None, (run.name, bundles)))))
    yield Text(f"Notes compared: {report.notes['compared']:,}, of which {report.notes['differing']:,} differ")
    if left_out := [f"{report.notes[name]:,} {words}" for name, words in _LEFT_OUT.items() if report.notes[name]]:
        yield Text(f"Notes left out: {', '.join(left_out)}")
    if len(report.verdicts) == 1:
        yield Text(f"Only {report.verdicts[0]} entities are compared, as a run has no others.")


def _tables(report: Report) -> Iterator[RenderableType]:
    yield from _table(report, "Entities", {name: name for name in ENTITY_COUNTS})
    if report.total["changed"]:
        yield from _table(report, "What changed; an entity can count twice", {name: name for name in ASPECTS})
    if len(report.verdicts) > 1:
        headings = {name: name.removeprefix("strong_").replace("_", " ") for name in STRONG_COUNTS}
        yield from _table(report, "Strong entities", headings)
    if report.summaries:
        fields = ", ".join(f"{name} {notes:,}" for name, notes in report.summaries.most_common())
        yield Text.assemble(("\nNotes whose summary changed: ", "bold"), fields)


def _table(report: Report, title: str, headings: Mapping[str, str]) -> Iterator[RenderableType]:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(overflow="fold")
    for heading in headings.values():
        table.add_column(heading, justify="right", overflow="fold")
    for label, counts in sorted(report.types.items()):
        table.add_row(Text(one_line(label)), *(f"{counts[name]:,}" for name in headings))
    table.add_row("(all)", *(f"{report.total[name]:,}" for name in headings), style="bold")
    yield Text(f"\n{title}", "bold")
    yield table


def _examples(report: Report) -> Iterator[RenderableType]:
    for (label, kind), examples in groupby(report.examples, lambda example: (example.type, example.kind)):
        yield Text(f"\n{one_line(label)}: {kind}", "bold")
        for example in examples:
            yield Text(one_line(" ".join(filter(None, ("Note", example.source, example.note_id)))), "dim")
            for sign, entity in (("-", example.before), ("+", example.after)):
                if entity:
                    yield Padding.indent(Text(f"{sign} {_described(entity)}"), 2)


def _described(entity: Entity) -> str:
    facts = (entity.label, entity.verdict, entity.assertion, *entity.attributes, *entity.concepts)
    return one_line(f'"{entity.text}" {entity.start}-{entity.end}: {", ".join(facts)}')
