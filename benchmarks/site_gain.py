"""Measures what a site gains from a few corrected notes, and what the model forgets.

Usage: python -m benchmarks.site_gain CORPORA. It prints the table of docs/guide.md, by that page's commands. BC5CDR
stands in for the site, and its labels for the corrections. The notes to train and fit on are drawn from its dev set,
whose text the default model has not seen.
"""

import argparse
import json
import random
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.worker_process import NOTESIEVE
from notesieve.consumer.bundle import DEFAULT_BUNDLE

_SITE_TYPES = "--types=Chemical=medication,Disease=problem"
_FITTING_NOTES = 100
# BC5CDR labels these by rules of its own: a tumour, for one, is a disease there.
_REDEFINED = {"medication", "problem", "tumor", "histology"}
_HEADINGS = ("Bundle", "NER F1", "Strong precision", "Strong recall", "Old sources", "Old sources, other types")


def _notesieve(*arguments: object) -> str:
    return subprocess.run([*NOTESIEVE, *map(str, arguments)], check=True, stdout=subprocess.PIPE, text=True).stdout


def _written(abstracts: Sequence[str], path: Path) -> Path:
    path.write_text("\n\n".join(abstracts) + "\n", encoding="utf-8")
    return path


def _print_scores(name: str, bundle: Path, corpora: Path) -> None:
    def report(*arguments: object) -> Any:
        return json.loads(_notesieve("evaluate", *arguments, "--bundle", bundle, "--no-dropout", "--json"))

    site = report(corpora / "bc5cdr/test.pubtator", _SITE_TYPES)["overall"]
    old = report(corpora / "clinical/test.jsonl", corpora / "wards/test.jsonl")
    scores = site["ner"]["f1"], site["notesieve"]["precision"], site["notesieve"]["recall"], old["overall"]["ner"]["f1"]
    others = fmean(each["ner"]["f1"]["value"] for label, each in old["by_type"].items() if label not in _REDEFINED)
    _print_row([name, *(f"{score['value']:.3f}" for score in scores), f"{others:.3f}"])


def _print_row(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def measure(corpora: Path, start: Path, counts: Sequence[int], seed: int, work: Path) -> None:
    abstracts = (corpora / "bc5cdr/dev.pubtator").read_text(encoding="utf-8").strip().split("\n\n")
    random.Random(seed).shuffle(abstracts)
    calibration, others = _written(abstracts[-_FITTING_NOTES:], work / "fit.pubtator"), abstracts[:-_FITTING_NOTES]
    if max(counts) > len(others):
        raise SystemExit(f"--notes: there are only {len(others)} notes to train on")

    _print_row(_HEADINGS)
    _print_row(["---"] * len(_HEADINGS))
    _print_scores("As shipped", start, corpora)
    _notesieve("fit", calibration, _SITE_TYPES, "--ner", start, "--out", work / "fitted")
    _print_scores("Only fitted", work / "fitted", corpora)
    for count in counts:
        notes = _written(others[:count], work / "train.pubtator")
        model, bundle = work / f"model-{count}", work / f"bundle-{count}"
        _notesieve("train", notes, _SITE_TYPES, "--from", start, "--seed", seed, "--out", model)
        _notesieve("fit", calibration, _SITE_TYPES, "--ner", model, "--out", bundle)
        _print_scores(f"Trained on {count} notes, and fitted", bundle, corpora)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.site_gain", description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--bundle", type=Path, default=DEFAULT_BUNDLE, help="the one to go on from")
    parser.add_argument("--notes", type=int, nargs="+", default=[25, 50, 100], help="how many to train on")
    parser.add_argument("--seed", type=int, default=0, help="of the draw and of training")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        measure(given.corpora, given.bundle, given.notes, given.seed, Path(work))


if __name__ == "__main__":
    main()
