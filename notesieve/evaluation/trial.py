"""Runs a bundle, and the baselines that were tuned with it, over a corpus."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.manifest import BASELINES_FILE, CALIBRATION_NOTES_FILE, TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import recorded_in
from notesieve.consumer.ner.backends.devices import resolve_device
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.features import matrix
from notesieve.consumer.noise.tree import Judge, Tree
from notesieve.consumer.results import Entity
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.consumer.worker.bundles import load_pipeline
from notesieve.corpora.notes import AnnotatedNote
from notesieve.fitting.baselines import Baselines, softmax_scores
from notesieve.fitting.budget import below_cuts
from notesieve.shared.settings import ModelSettings

logger = logging.getLogger(__name__)

SERVED = "notesieve"  # the name of the bundle's own filter


@dataclass(frozen=True)
class FilterRun:
    """Every array has one element for each prediction, note after note."""

    name: str  # threshold, temperature, mc_dropout, paper_tree or notesieve
    probability: Floats  # the filter's own chance that the prediction is right; it also ranks them for the curve
    weak: Mapping[float, Bools]  # by budget, at cuts that were fixed on the calibration notes


@dataclass(frozen=True)
class Trial:
    bundle: Bundle
    backend: str
    annotators: Annotators
    notes: Sequence[AnnotatedNote]
    predictions: Sequence[Sequence[Entity]]  # by note, as served, each with its path
    filters: Sequence[FilterRun]  # the baselines, then notesieve's; each has every budget, the bundle's own included
    warnings: Sequence[str] = ()


def run_trial(notes: Sequence[AnnotatedNote], settings: ModelSettings, *, dropout: bool = True) -> Trial:
    """The pipeline is the one that a worker would load with these settings."""
    pipeline = load_pipeline(settings.model_copy(update={"strong_paths": True}))
    bundle, texts, stopwatch = pipeline.bundle, [note.text for note in notes], Stopwatch()

    # The two halves of `Pipeline.process`, apart because the baselines need the probabilities between them.
    predictions = list(pipeline.recognizer.predict(texts, stopwatch))
    results = pipeline.results([note.as_note() for note in notes], predictions, stopwatch)
    by_note = [result.entities for result in results]

    baselines = Baselines.model_validate_json((bundle.folder / BASELINES_FILE).read_bytes())
    scores = _baseline_scores(bundle, baselines, predictions, resolve_device(settings.device) if dropout else None)
    rows = _span_rows(predictions, by_note)
    entities = [entity for found in by_note for entity in found]
    filters = _filter_runs(bundle, baselines, {name: score[rows] for name, score in scores.items()}, entities)
    return Trial(bundle, pipeline.backend, pipeline.annotators, notes, by_note, filters, _seen_before(bundle, texts))


def _span_rows(predictions: Sequence[Prediction], by_note: Sequence[Sequence[Entity]]) -> list[int]:
    """Returns the place among the model's spans of each entity that a site's terms left alone."""
    row_of: dict[tuple[int, int], int] = {}
    first_note = 0
    for prediction in predictions:
        text_of, starts, _ = prediction.places()
        for place in zip((text_of + first_note).tolist(), starts.tolist(), strict=True):
            row_of[place] = len(row_of)
        first_note += len(prediction.chunk.texts)
    return [row_of[note, each.start] for note, found in enumerate(by_note) for each in found if each.origin == "model"]


def _filter_runs(
    bundle: Bundle, baselines: Baselines, scores: Mapping[str, Floats], entities: Sequence[Entity]
) -> list[FilterRun]:
    """`scores` are of the model's own entities. What a site's terms decided holds under every filter."""
    by_model = np.array([entity.origin == "model" for entity in entities], dtype=np.bool_)
    served = np.array([entity.probability for entity in entities])
    served_weak = np.array([entity.verdict == "weak" for entity in entities], dtype=np.bool_)
    label = np.array([bundle.labels.index(entity.label) for entity in entities], dtype=np.int64)
    runs = []
    for name, score in {**scores, SERVED: served[by_model]}.items():
        probability = served.copy()
        probability[by_model] = score
        weak = {
            budget: np.where(by_model, below_cuts(probability, label, bundle.labels, cuts), served_weak)
            for budget, cuts in baselines.cuts.get(name, {}).items()
        }
        if weak:
            runs.append(FilterRun(name, probability, weak))
    return runs


def _seen_before(bundle: Bundle, texts: Sequence[str]) -> list[str]:
    records = {
        "The NER model was trained": bundle.model.folder / TRAINING_NOTES_FILE,
        "The filters were fitted": bundle.folder / CALIBRATION_NOTES_FILE,
    }
    return [
        f"{what} on {seen} of these notes, so the figures are better than they will be on new ones."
        for what, path in records.items()
        if (seen := recorded_in(path, texts).sum())
    ]


def _baseline_scores(
    bundle: Bundle, baselines: Baselines, predictions: Sequence[Prediction], dropout_on: str | None
) -> dict[str, Floats]:
    scores = {
        "threshold": softmax_scores(predictions),
        "temperature": softmax_scores(predictions, baselines.temperature),
    }
    if baselines.dropout and dropout_on:
        from notesieve.fitting.dropout import dropout_scores

        logger.warning(
            "running %d passes of MC dropout, which is slow; --no-dropout skips it", baselines.dropout.passes
        )
        by_pass = dropout_scores(bundle.model, dropout_on, predictions, baselines.dropout.passes)
        scores["mc_dropout"] = baselines.dropout.scores(by_pass)
    features = np.concatenate([matrix(bundle.featurizer.columns(each), bundle.feature_names) for each in predictions])
    paper = Judge(Tree(nodes=baselines.paper_tree, cuts=bundle.tree.cuts), bundle.feature_names, bundle.labels)
    return scores | {"paper_tree": paper.probabilities(paper.leaves(features))}
