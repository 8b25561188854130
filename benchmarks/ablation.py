"""What each group of features adds to the filter.

`python -m benchmarks.ablation CALIBRATION TEST [--unlabelled NOTES] [--bundle DIR]` grows the tree again without each
group, with its cuts fixed on CALIBRATION, and prints a Markdown table of how it does on TEST.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from notesieve.cli.corpus_options import load_corpus
from notesieve.consumer.arrays import Bools
from notesieve.consumer.noise.tree import Judge, Tree
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora import AnnotatedNote
from notesieve.evaluation.rendering.cells import points
from notesieve.fitting.budget import Budget, tree_cuts
from notesieve.fitting.fit import FitSettings, grow_filter
from notesieve.measures.bootstrap import Bootstrap, ratio
from notesieve.measures.samples import Samples, feature_table, judged_samples

VARIANTS = {
    "All features": (),
    "Without the density maps": ("pdm",),
    "Without the maps and the paper's statistics": ("pdm", "statistics"),
    "Without the lexical prior": ("lexicon",),
    "The paper's features alone, distilled": ("span", "note", "lexicon"),
    "The same without the density maps": ("span", "note", "lexicon", "pdm"),
}


def _samples(pipeline: Pipeline, notes: Sequence[AnnotatedNote]) -> Samples:
    predictions = list(pipeline.recognizer.predict([note.text for note in notes], Stopwatch()))
    _, features = feature_table(predictions, pipeline.bundle.featurizer)
    return judged_samples(predictions, features, notes, pipeline.bundle.labels)


def _lead(weak: Bools, other: Bools, test: Samples) -> str:
    """In points of false positives removed, with a 95% interval from a paired bootstrap over notes."""
    count, wrong = Bootstrap(int(test.note.max()) + 1).count, ~test.right
    gain = count(test.note[wrong & weak]) - count(test.note[wrong & other])
    lead = points(ratio(gain, count(test.note[wrong])))
    return f"{lead.text.removesuffix(' points')} ({lead.interval})"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ablation", description=__doc__)
    parser.add_argument("calibration", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--unlabelled", type=Path)
    parser.add_argument("--bundle", type=Path)
    parser.add_argument("--types")
    given = parser.parse_args()
    pipeline = Pipeline.load(given.bundle)
    names, labels = pipeline.bundle.feature_names, pipeline.bundle.labels
    calibration, test = (
        _samples(pipeline, load_corpus([path], given.types)) for path in (given.calibration, given.test)
    )
    more = calibration.features[:0]
    if given.unlabelled:
        more = _samples(pipeline, load_corpus([given.unlabelled], None)).features

    print("| Tree | True positives lost | False positives removed | Points against all features |\n|---|---|---|---|")
    verdicts = []
    for variant, leave_out in VARIANTS.items():
        grown = grow_filter(calibration, more, names, FitSettings(leave_out=leave_out))
        cuts = tree_cuts(grown, calibration, labels, Budget())
        judge = Judge(Tree(nodes=grown.nodes, cuts=cuts), names, labels)
        verdicts.append(weak := judge.weak(judge.leaves(test.features), test.label))
        lead = _lead(weak, verdicts[0], test) if leave_out else ""
        print(f"| {variant} | {weak[test.right].mean():.1%} | {weak[~test.right].mean():.1%} | {lead} |", flush=True)


if __name__ == "__main__":
    main()
