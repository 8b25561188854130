"""Runs a bundle, and the baselines that were tuned with it, over a corpus."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.bundle.manifest import BASELINES_FILE, CALIBRATION_NOTES_FILE, TRAINING_NOTES_FILE
from notesieve.consumer.bundle.provenance import recorded_in
from notesieve.consumer.ner.backends.choose import resolve_device
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.tree import Judge, Tree
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.results import Entity
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote
from notesieve.fitting.baselines import Baselines, softmax_scores
from notesieve.fitting.budget import below_cuts
from notesieve.shared.errors import CorpusError

logger = logging.getLogger(__name__)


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
    notes: Sequence[AnnotatedNote]
    predictions: Sequence[Sequence[Entity]]  # by note, as served, each with its path
    filters: Sequence[FilterRun]  # the baselines, then notesieve's; each has every budget, the bundle's own included
    warnings: Sequence[str] = ()


def run_trial(
    notes: Sequence[AnnotatedNote],
    bundle: Path | None,
    *,
    device: str = "auto",
    backend: str = "auto",
    threads: int | None = None,
    dropout: bool = True,
) -> Trial:
    if not notes:
        raise CorpusError("the corpus has no notes")
    pipeline = Pipeline.load(bundle, device=device, backend=backend, threads=threads, strong_paths=True)
    opened, texts, stopwatch = pipeline.bundle, [note.text for note in notes], Stopwatch()

    # The two halves of `Pipeline.process`, apart because the baselines need the probabilities between them.
    predictions = list(pipeline.recognizer.predict(texts, stopwatch))
    results = pipeline.results([note.as_note() for note in notes], predictions, stopwatch)
    by_note = [result.entities for result in results]
    entities = [entity for found in by_note for entity in found]

    baselines = Baselines.model_validate_json((opened.folder / BASELINES_FILE).read_bytes())
    features = np.array([entity.features for entity in entities]).reshape(-1, len(opened.feature_names))
    scores = _baseline_scores(opened, baselines, predictions, features, resolve_device(device) if dropout else None)
    scores["notesieve"] = np.array([entity.probability for entity in entities])
    label = np.concatenate([prediction.spans.label for prediction in predictions])
    filters = [
        FilterRun(name, score, {share: below_cuts(score, label, opened.labels, cuts) for share, cuts in tuned.items()})
        for name, score in scores.items()
        if (tuned := baselines.cuts.get(name))
    ]
    return Trial(opened, pipeline.backend, notes, by_note, filters, _seen_before(opened, texts))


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
    bundle: Bundle, baselines: Baselines, predictions: Sequence[Prediction], features: Floats, dropout_on: str | None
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
    paper = Judge(Tree(nodes=baselines.paper_tree, cuts=bundle.tree.cuts), bundle.feature_names, bundle.labels)
    return scores | {"paper_tree": paper.probabilities(paper.leaves(features))}
