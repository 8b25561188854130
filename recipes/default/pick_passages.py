"""Picks the unlabelled text that the teacher reads, and prints it as JSON Lines.

Usage: pick_passages.py CORPORA [--all]. Pathology reports are many and repeat themselves, so without --all a passage
of one is kept only if it brings several pairs of words that are still new. All other notes are kept whole.
"""

import gzip
import json
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from notesieve.consumer.ner.segments import split
from notesieve.corpora import read_corpus

_FEWEST_NEW_PAIRS = 3
_FEWEST_REPORTS = 2  # a pair that only one report holds is mostly OCR's noise
_WORD = re.compile(r"[a-z]{3,}")


def main(corpora: Path, whole_reports: bool) -> None:
    notes = [*_rows(corpora / "unlabelled/notes.jsonl"), *_rows(corpora / "unlabelled/cases.jsonl.gz")]
    reports = {row["note_id"]: row["text"] for row in notes if row["source"] == "tcga"}
    reports |= {row["note_id"]: row["text"] for row in _rows(corpora / "registry/dev.jsonl.gz")}
    for row in _rows(corpora / "clinical/calibration.jsonl"):  # the filter must be fitted on text that is new
        reports.pop(row["note_id"], None)
    labelled = [row["text"] for row in _rows(corpora / "clinical/train.jsonl")]

    texts = [row["text"] for row in notes if row["source"] != "tcga"]
    texts += [note.text for note in read_corpus(corpora / "bc5cdr/train.pubtator").notes]
    texts += reports.values() if whole_reports else _novel_passages(list(reports.values()), labelled)
    for text in texts:
        print(json.dumps({"text": text}))


def _novel_passages(reports: Sequence[str], labelled: Sequence[str]) -> Iterator[str]:
    in_reports = Counter(pair for report in reports for pair in _pairs(report))
    wanted = {pair for pair, count in in_reports.items() if count >= _FEWEST_REPORTS}.difference(*map(_pairs, labelled))
    for report in reports:
        for start, end in split(report):
            if len(new := _pairs(report[start:end]) & wanted) >= _FEWEST_NEW_PAIRS:
                wanted -= new
                yield report[start:end]


def _pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(_WORD.findall(text.lower())))


def _rows(path: Path) -> list[dict[str, str]]:
    content = path.read_bytes()
    return list(map(json.loads, (gzip.decompress(content) if path.suffix == ".gz" else content).splitlines()))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--all" in sys.argv)
