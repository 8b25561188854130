"""The filters that ours is compared with. `fit` tunes them, and the bundle keeps them for `evaluate`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import BaseModel
from scipy.optimize import minimize_scalar

from notesieve.consumer.arrays import Floats
from notesieve.consumer.ner.recognizer import Prediction
from notesieve.consumer.ner.spans import TINY
from notesieve.consumer.noise.span_features import ner_scores, span_words
from notesieve.consumer.noise.tree import Leaf, Split
from notesieve.fitting.budget import Budget, Grown, below_cuts, choose_cuts, tree_cuts
from notesieve.measures.samples import Samples

COMPARED_BUDGETS = (0.01, 0.03, 0.05)

_SPREAD_WEIGHTS = (0.0, 0.25, 0.5, 1.0, 2.0, 4.0)


class Dropout(BaseModel, frozen=True):
    passes: int
    spread_weight: float

    def scores(self, by_pass: Floats) -> Floats:
        """One cut on this is a cut on mean and variance together. `by_pass` is (passes, predictions)."""
        scores: Floats = by_pass.mean(axis=0) * np.exp(-self.spread_weight * by_pass.std(axis=0))
        return scores


class Baselines(BaseModel, frozen=True):
    temperature: float
    dropout: Dropout | None
    paper_tree: tuple[Split | Leaf, ...]
    cuts: dict[str, dict[float, dict[str, float]]]  # by filter, ours too; then by budget; then by type


def softmax_scores(predictions: Sequence[Prediction], temperature: float = 1.0) -> Floats:
    scores = []
    for prediction in predictions:
        tokens, spans = prediction.chunk.tokens, prediction.spans
        words, _, _ = span_words(tokens, spans)
        tempered = np.zeros(prediction.probabilities.shape)
        raised = (prediction.probabilities[words].astype(np.float64) + TINY) ** (1 / temperature)
        tempered[words] = raised / raised.sum(axis=1, keepdims=True)
        scores.append(ner_scores(tempered, tokens, spans))
    return np.concatenate(scores)


def tune_temperature(predictions: Sequence[Prediction], samples: Samples) -> float:
    def log_loss(temperature: float) -> float:
        score = softmax_scores(predictions, temperature).clip(1e-9, 1 - 1e-9)
        return float(-np.log(np.where(samples.right, score, 1 - score)).mean())

    return float(minimize_scalar(log_loss, bounds=(0.5, 10), method="bounded", options={"xatol": 0.01}).x)


def tune_dropout(by_pass: Floats, samples: Samples, labels: Sequence[str], budget: Budget) -> Dropout:
    def removed(dropout: Dropout) -> int:
        score = dropout.scores(by_pass)
        weak = below_cuts(score, samples.label, labels, choose_cuts(score, samples, labels, budget))
        return int((weak & ~samples.right).sum())

    return max((Dropout(passes=len(by_pass), spread_weight=weight) for weight in _SPREAD_WEIGHTS), key=removed)


def cuts_by_budget(
    scored: Floats | Grown, samples: Samples, labels: Sequence[str], budget: Budget
) -> dict[float, dict[str, float]]:
    choose = partial(tree_cuts, scored) if isinstance(scored, Grown) else partial(choose_cuts, scored)
    shares = sorted({*COMPARED_BUDGETS, budget.share})
    return {share: choose(samples, labels, replace(budget, share=share)) for share in shares}
