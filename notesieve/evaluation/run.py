"""Runs a bundle, and the baselines that were tuned with it, over a corpus."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.ner.backends.choose import resolve_device
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.noise.tree import Judge, Tree
from notesieve.consumer.pipeline import Pipeline
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.corpora.notes import AnnotatedNote
from notesieve.evaluation.trial import FilterRun, Trial
from notesieve.fitting.baselines import BASELINES_FILE, Baselines, softmax_scores
from notesieve.fitting.budget import below_cuts
from notesieve.shared.errors import CorpusError
from notesieve.training.provenance import CALIBRATION_NOTES_FILE, TRAINING_NOTES_FILE, recorded_in

logger = logging.getLogger(__name__)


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
