"""Scores the summary against what TCGA recorded, and prints the table of docs/summary.md.

Usage: python -m benchmarks.summary CORPORA dev|test [BUNDLE]
"""

import gzip
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from notesieve.batches import batches
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Summary
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.shared.events import Note

# TCGA's word for a site, and ours, where they differ. Its melanomas are often metastases, and its site says so.
_ORGANS = {"cervical": "cervix", "testes": "testis", "adrenal": "adrenal gland", "choroid": "eye"}
_ORGANS |= {"choroid|ciliary body": "eye", "primary tumor": "skin"}
_ORGANS |= dict.fromkeys(("larynx", "tongue", "tonsil", "oral cavity", "oropharynx", "nasopharynx"), "head and neck")


class Row(NamedTuple):
    name: str
    field: str  # ours
    recorded: str  # TCGA's
    compared: Callable[[str], str | None]  # what is compared of a value, or None for one that says nothing


def _first(pattern: str) -> Callable[[str], str | None]:
    return lambda value: found[0] if (found := re.search(pattern, value.lower())) else None


_DIGIT, _STATUS = _first(r"\d|is"), _first("positive|negative|equivocal")
ROWS = (
    Row("`site`", "site", "site", lambda value: _ORGANS.get(value.lower(), value.lower())),
    Row("`laterality`", "laterality", "laterality", str.lower),
    Row("`morphology`", "morphology", "icdo3_histology", str.lower),
    Row("`grade`", "grade", "grade", _first(r"\d|high|low")),
    Row("`t`, by its digit", "t", "pT", _DIGIT),
    Row("`n`, by its digit", "n", "pN", _DIGIT),
    Row("`m`, by its digit", "m", "pM", _DIGIT),
    Row("`group`, by its numeral", "group", "stage", _first(r"iv|i+|0")),
    Row("`er`", "er", "er", _STATUS),
    Row("`pr`", "pr", "pr", _STATUS),
    Row("`her2`", "her2", "her2_ihc", _STATUS),
)


def print_table(summaries: Sequence[Summary | None], records: Sequence[Mapping[str, str]]) -> None:
    print("| Field | Recorded | Coverage | Agreement |\n|---|---|---|---|")
    for row in ROWS:
        pairs = [
            (theirs, row.compared(ours) if (ours := getattr(summary, row.field, None)) else None)
            for summary, record in zip(summaries, records, strict=True)
            if record.get(row.recorded) and (theirs := row.compared(record[row.recorded]))
        ]
        agreed = [theirs == ours for theirs, ours in pairs if ours]
        print(f"| {row.name} | {len(pairs)} | {len(agreed) / len(pairs):.0%} | {sum(agreed) / len(agreed):.3f} |")


def main(corpora: Path, split: str, bundle: Path | None) -> None:
    with gzip.open(corpora / "registry" / f"{split}.jsonl.gz") as lines:
        reports = [json.loads(line) for line in lines]
    pipeline, stopwatch = Pipeline.load(bundle, threads=1), Stopwatch()
    notes = (Note(note_id=report["note_id"], text=report["text"]) for report in reports)
    summaries = [result.summary for batch in batches(notes) for result in pipeline.process(batch, stopwatch).results]
    print_table(summaries, [report["values"] for report in reports])
    share = stopwatch.seconds["summary"] / sum(stopwatch.seconds.values())
    print(f"\n{sum(map(bool, summaries))} of {len(reports)} reports have a summary, which took {share:.1%} of the time")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]) if sys.argv[3:] else None)
