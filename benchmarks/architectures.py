"""The NER architectures at equal epochs: `python -m benchmarks.architectures CORPORA OUT maccrobat|medmentions`.

Trains and fits each, scores all on the same test notes, and prints Markdown tables. What OUT holds is not made again.
"""

import argparse
import subprocess
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np

from benchmarks.worker_process import NOTESIEVE
from notesieve.cli.corpus_options import load_corpus
from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle.manifest import MANIFEST_FILE
from notesieve.consumer.pipeline import Pipeline
from notesieve.corpora import AnnotatedNote
from notesieve.evaluation.errors import errors
from notesieve.evaluation.scores import Scorer
from notesieve.measures.bootstrap import Bootstrap, Estimate, ratio
from notesieve.measures.matching import Matching
from notesieve.shared.events import Note
from notesieve.training.recipe import DEFAULT_ENCODER

MODELS = {  # the encoders and the head
    "linear": (("general",), "linear"),
    "adapted-linear": (("domain",), "linear"),
    "bilstm": (("general",), "bilstm"),
    "concatenated-linear": (("general", "domain"), "linear"),
    "bilstm-crf": (("general",), "bilstm-crf"),
}
_MACCROBAT_TYPES = "Diagnostic_procedure,Sign_symptom,Disease_disorder,Medication,Therapeutic_procedure"
_FITTING_SHARE = 0.2  # of MedMentions' dev set, whose rest is trained on


@dataclass(frozen=True)
class Splits:
    train: Path
    calibration: Path
    test: Path
    types: str | None


@dataclass(frozen=True)
class Run:
    matching: Matching
    weak: Bools
    tokens_per_second: float
    backend: str


def _splits(corpora: Path, name: str, out: Path) -> Splits:
    folder = corpora / name
    if name == "maccrobat":
        return Splits(folder / "train", folder / "calibration", folder / "test", _MACCROBAT_TYPES)
    documents = [f"-DOCSTART-{each}" for each in (folder / "dev.conll").read_text().split("-DOCSTART-")[1:]]
    fitting = int(_FITTING_SHARE * len(documents))
    (out / "calibration.conll").write_text("".join(documents[:fitting]))
    (out / "train.conll").write_text("".join(documents[fitting:]))
    return Splits(out / "train.conll", out / "calibration.conll", folder / "test.conll", None)


def _notesieve(*arguments: object) -> None:
    subprocess.run([*NOTESIEVE, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def _bundle(name: str, splits: Splits, given: argparse.Namespace) -> Path:
    kinds, head = MODELS[name]
    bundle: Path = given.out / given.corpus / name
    if (bundle / MANIFEST_FILE).exists():
        return bundle
    encoders = {"general": given.encoder, "domain": given.domain_encoder or given.out / "domain"}
    if "domain" in kinds and not given.domain_encoder and not (adapted := given.out / "adapted").exists():
        notes = given.corpora / "unlabelled" / "notes.jsonl"
        _notesieve("adapt", notes, "--encoder", given.encoder, "--epochs", 1, "--out", encoders["domain"])
        adapted.touch()
    types, model = ["--types", splits.types] if splits.types else [], bundle.with_name(f"{name}-ner")
    chosen = [f"--encoder={encoders[kind]}" for kind in kinds]
    _notesieve("train", splits.train, *chosen, "--head", head, "--epochs", given.epochs, "--out", model, *types)
    _notesieve("fit", splits.calibration, "--ner", model, "--out", bundle, *types)
    return bundle


def _run(bundle: Path, notes: Sequence[AnnotatedNote]) -> Run:
    """On one core. Speed is by CPU time, which other work on the machine disturbs little."""
    pipeline = Pipeline.load(bundle, threads=1, cache_megabytes=0)
    started = time.process_time()
    results = pipeline.process([Note(note_id="n", text=note.text) for note in notes]).results
    speed = sum(result.tokens for result in results) / (time.process_time() - started)
    weak = np.array([entity.verdict == "weak" for result in results for entity in result.entities])
    return Run(Matching.of(notes, [result.entities for result in results]), weak, speed, pipeline.backend)


def _f1(run: Run, bootstrap: Bootstrap, kept: Bools) -> Floats:
    """On the corpus, then on each draw."""
    note, gold = run.matching.predictions.note, bootstrap.count(run.matching.gold.targets.note)
    return 2 * bootstrap.count(note[kept & run.matching.right]) / (bootstrap.count(note[kept]) + gold)


def _shown(estimate: Estimate, form: str) -> str:
    if estimate.low is None:
        return ""
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def _print_tables(runs: dict[str, Run], bootstrap: Bootstrap) -> None:
    scores, kinds, filters = [], [], []
    plain = {name: _f1(run, bootstrap, np.ones_like(run.weak)) for name, run in runs.items()}
    first, ones = next(iter(runs)), np.ones_like(next(iter(plain.values())))
    for name, run in runs.items():
        every, f1 = np.ones_like(run.weak), plain[name]
        speed = f"{run.tokens_per_second:,.0f}, `{run.backend}`"
        scores.append([name, _shown(ratio(f1, ones), ".3f"), _shown(ratio(f1 - plain[first], ones), "+.3f"), speed])
        kinds.append([name, *(f"{count:,}" for count in astuple(errors(run.matching, ~every)))])
        mentions = np.ones(len(run.matching.gold.targets), dtype=np.bool_)
        outcome = Scorer(run.matching, bootstrap, every, mentions).outcome(run.weak)
        traded = [_shown(share, ".1%") for share in (outcome.true_positives_lost, outcome.false_positives_removed)]
        filters.append([name, *traded, _shown(ratio(_f1(run, bootstrap, ~run.weak) - f1, ones), "+.3f")])
    for header, rows in (
        (["Model", "Strict F1", f"Against {first}", "Tokens a CPU second"], scores),
        (["Model", "Wrong label", "Wrong span", "Both wrong", "Spurious", "Missed"], kinds),
        (["Model", "True positives lost", "False positives removed", "F1 that the filter adds"], filters),
    ):
        print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.architectures", description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("corpus", choices=("maccrobat", "medmentions"))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=[*MODELS], help="compared with the first")
    parser.add_argument("--encoder", default=DEFAULT_ENCODER)
    parser.add_argument("--domain-encoder", help="default: --encoder, adapted to the unlabelled notes for an epoch")
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    (given.out / given.corpus).mkdir(parents=True, exist_ok=True)
    splits = _splits(given.corpora, given.corpus, given.out / given.corpus)
    bundles = {name: _bundle(name, splits, given) for name in given.models}
    notes = load_corpus([splits.test], splits.types)
    _print_tables({name: _run(bundle, notes) for name, bundle in bundles.items()}, Bootstrap(len(notes)))


if __name__ == "__main__":
    main()
