"""Makes a bundle from an NER model and notes that it hasn't seen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import Manifest
from notesieve.consumer.bundle.manifest import BASELINES_FILE, CALIBRATION_NOTES_FILE, PROBE_FILE, TREE_FILE
from notesieve.consumer.bundle.provenance import serialise_notes
from notesieve.consumer.bundle.writing import write_bundle
from notesieve.consumer.ner.backends.choose import Runtime, choose_backend, reference_probe
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.ner.recognizer import Prediction, Recognizer
from notesieve.consumer.noise.density import DensitySettings
from notesieve.consumer.noise.features import Featurizer
from notesieve.consumer.noise.tree import Tree
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote
from notesieve.fitting.baselines import Baselines, cuts_by_budget, softmax_scores, tune_dropout, tune_temperature
from notesieve.fitting.budget import Budget, Grown, below_cuts
from notesieve.fitting.checks import check_notes, check_samples
from notesieve.fitting.ner_source import Ner
from notesieve.fitting.reference import reference_statistics
from notesieve.fitting.trees import NOT_IN_THE_PAPER, columns_without, distilled_tree, grow, plain_tree
from notesieve.folders import make_folder
from notesieve.measures.samples import Samples, feature_table, judged_samples

# This is told the step in hand and the share of it that is done.
OnProgress = Callable[[str, float], None]


@dataclass(frozen=True)
class FitSettings:
    budget: Budget = field(default_factory=Budget)
    paper: bool = False  # serve the paper's plain tree
    leave_out: tuple[str, ...] = ()  # groups of features
    density: DensitySettings = field(default_factory=DensitySettings)
    dropout_passes: int = 0  # of the MC dropout baseline
    runtime: Runtime = field(default_factory=Runtime)
    seed: int = 0


@dataclass(frozen=True)
class Fitted:
    """This tells how the filter did on notes that it was not fitted to."""

    labels: Sequence[str]
    samples: Samples
    weak: Bools
    cuts: dict[str, float]


def fit(
    notes: Sequence[AnnotatedNote],
    ner: Ner,
    out: Path,
    settings: FitSettings,
    unlabelled: Sequence[str] = (),
    on_progress: OnProgress = lambda step, share_done: None,
) -> Fitted:
    model, labels, budget = ner.model, ner.model.tags.labels, settings.budget
    notes = check_notes(notes, model, budget)
    make_folder(out)
    probe = reference_probe(model, settings.runtime.threads)
    # The notes are read on the back end that will serve, so that the cuts allow for its rounding.
    recognizer = Recognizer(model, choose_backend(model, settings.runtime, probe))
    featurizer = Featurizer(labels, settings.density, ner.lexicon)

    predictions = list(_predict(recognizer, [note.text for note in notes], partial(on_progress, "Reading notes")))
    names, features = feature_table(predictions, featurizer)
    samples = judged_samples(predictions, features, notes, labels)
    check_samples(samples)
    more = features[:0]
    if unlabelled and not settings.paper:
        reading = _predict(recognizer, unlabelled, partial(on_progress, "Reading unlabelled notes"))
        _, more = feature_table(reading, featurizer)

    on_progress("Growing trees", 0)
    paper = grow_filter(samples, more, names, replace(settings, paper=True))
    ours = paper if settings.paper else grow_filter(samples, more, names, settings)
    on_progress("Growing trees", 1)
    baselines = _tune_baselines(ner, predictions, samples, paper, ours, settings, on_progress)

    tree = Tree(nodes=ours.nodes, cuts=baselines.cuts["notesieve"][budget.share])
    weak = below_cuts(ours.held_out, samples.label, labels, tree.cuts)
    tokens = sum(int(prediction.chunk.token_counts.sum()) for prediction in predictions)
    manifest = Manifest(
        labels=labels,
        ner=ner.source,
        density=settings.density,
        feature_names=names,
        budget=budget.share,
        budgets_by_type=dict(budget.by_type),
        fitted_on=recognizer.backend.name,
        reference=reference_statistics(samples, ours.held_out, weak, tokens, labels),
    )
    files = {
        TREE_FILE: tree.model_dump_json().encode(),
        BASELINES_FILE: baselines.model_dump_json().encode(),
        PROBE_FILE: probe.serialise(),
        CALIBRATION_NOTES_FILE: serialise_notes([note.text for note in notes]),
    }
    write_bundle(out, manifest, ner.files() | files)
    return Fitted(labels, samples, weak, tree.cuts)


def grow_filter(samples: Samples, unlabelled: Floats, names: Sequence[str], settings: FitSettings) -> Grown:
    columns = columns_without(names, settings.leave_out + (NOT_IN_THE_PAPER if settings.paper else ()))
    grower = plain_tree(settings.seed) if settings.paper else distilled_tree(unlabelled[:, columns], settings.seed)
    narrowed = replace(samples, features=samples.features[:, columns])
    return grow(grower, narrowed, [names[column] for column in columns], settings.seed)


def _predict(
    recognizer: Recognizer, texts: Sequence[str], on_progress: Callable[[float], None]
) -> Iterator[Prediction]:
    done = 0
    on_progress(0)
    for prediction in recognizer.predict(texts, Stopwatch()):
        done += len(prediction.chunk.texts)
        on_progress(done / len(texts))
        yield prediction


def _tune_baselines(
    ner: Ner,
    predictions: Sequence[Prediction],
    samples: Samples,
    paper: Grown,
    ours: Grown,
    settings: FitSettings,
    on_progress: OnProgress,
) -> Baselines:
    labels, temperature, dropout = ner.model.tags.labels, tune_temperature(predictions, samples), None
    scores: dict[str, Floats | Grown] = {
        "threshold": softmax_scores(predictions),
        "temperature": softmax_scores(predictions, temperature),
    }
    if settings.dropout_passes:
        from notesieve.fitting.dropout import dropout_scores

        device, progress = resolve_device(settings.runtime.device), partial(on_progress, "MC dropout")
        by_pass = dropout_scores(ner.model, device, predictions, settings.dropout_passes, progress)
        dropout = tune_dropout(by_pass, samples, labels, settings.budget)
        scores["mc_dropout"] = dropout.scores(by_pass)
    scores |= {"paper_tree": paper, "notesieve": ours}
    cuts = {name: cuts_by_budget(score, samples, labels, settings.budget) for name, score in scores.items()}
    return Baselines(temperature=temperature, dropout=dropout, paper_tree=paper.nodes, cuts=cuts)
