"""Puts the commonest errors into words, the same for the terminal and for the page."""

import re
from dataclasses import dataclass

from notesieve.display.styles import harmless
from notesieve.evaluation.examples import PATIENT_DATA, PER_TYPE, Example, Quote
from notesieve.evaluation.rendering.error_tables import KINDS
from notesieve.evaluation.report import Report

CAPTION = (
    f"Each type has up to {PER_TYPE}, and the worst type comes first. A caught error went to the weak topic, "
    f"and so did a lost entity, although it was right. {PATIENT_DATA}"
)
_KINDS = KINDS | {"lost": "Lost"}


@dataclass(frozen=True)
class ExampleLines:
    """No field holds a line break or a control character."""

    kind: str
    tally: str
    detail: str
    before: str
    text: str
    after: str
    place: str


def example_lines(report: Report) -> dict[str, list[ExampleLines]]:
    """Returns them by type, without the types that have no error."""
    return {label: list(map(_lines, examples)) for label, examples in (report.examples or {}).items() if examples}


def _lines(example: Example) -> ExampleLines:
    found, labelled = example.predicted, example.labelled
    quotes = {"found": found} if found == labelled else {"found": found, "labelled": labelled}
    start = min(quote.start for quote in (found, labelled) if quote)
    return ExampleLines(
        kind=_KINDS[example.kind],
        tally=_tally(example),
        detail=_flat("; ".join(f"{verb} {_quoted(quote)}" for verb, quote in quotes.items() if quote)),
        before=_flat(example.before),
        text=_flat(example.text),
        after=_flat(example.after),
        place=_flat(f"Note {example.note_id}, offset {start}"),
    )


def _tally(example: Example) -> str:
    once = example.count == 1
    times = "once" if once else f"{example.count:,} times"
    if example.kind in ("missed", "lost"):
        return times
    if not example.caught:
        return f"{times}, not caught"
    return f"{times}, caught" if once else f"{times}, {example.caught:,} caught"


def _quoted(quote: Quote) -> str:
    return f"“{quote.text}” as {quote.label}"


def _flat(text: str) -> str:
    """Unlike `one_line`, it keeps a space at either end, where the parts of a passage meet."""
    return re.sub(r"\s+", " ", harmless(text))
