"""Places the cuts so that the budget of true positives lost holds on new notes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import brentq

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.noise.tree import Leaf, Split
from notesieve.measures.intervals import effective_count, upper_bound
from notesieve.measures.samples import Samples

# A type with fewer right predictions than this flags nothing: its loss can't be estimated.
FEWEST_RIGHT = 20

# No type loses more than this many times the budget. It is under 2, so that chance seldom takes a type far past twice.
_TYPE_CAP = 1.75

_FLAG_NOTHING, _FLAG_ALL = 0.0, 1.0


@dataclass(frozen=True)
class Budget:
    share: float = 0.05  # of the true positives of all types that have no budget of their own
    by_type: Mapping[str, float] = field(default_factory=dict)
    confident: bool = False  # the shares bound the loss with 95% confidence, instead of being its expected value


@dataclass(frozen=True)
class Grown:
    """A tree, with the scores by which its cuts are placed."""

    nodes: tuple[Split | Leaf, ...]
    held_out: Floats  # each sample's probability, from a tree that never saw its note
    fitted: Floats  # each sample's probability, from the tree in `nodes`


def choose_cuts(score: Floats, samples: Samples, labels: Sequence[str], budget: Budget) -> dict[str, float]:
    """A score below its type's cut is weak. Scores must come from a filter that wasn't fitted to these samples."""
    score, right = score[samples.right], samples[samples.right]
    cuts = np.full(len(labels), _FLAG_NOTHING)
    for index, label in enumerate(labels):
        mine = right.label == index
        if mine.sum() >= FEWEST_RIGHT:
            share = budget.by_type.get(label, min(_TYPE_CAP * budget.share, 1))
            cuts[index] = _highest_cut(score[mine], right[mine], share, budget.confident and label in budget.by_type)

    pooled = np.array([label not in budget.by_type for label in labels])
    if (rows := pooled[right.label]).any():
        capped = np.where(score < cuts[right.label], score, _FLAG_ALL)
        cuts[pooled] = np.minimum(cuts[pooled], _highest_cut(capped[rows], right[rows], budget.share, budget.confident))
    return dict(zip(labels, cuts.tolist(), strict=True))


def tree_cuts(grown: Grown, samples: Samples, labels: Sequence[str], budget: Budget) -> dict[str, float]:
    """The held-out scores place the cuts. They come from other trees, so a large leaf of this one can fall just below
    a cut and break the budget even on the notes that it was fitted to. Then the cut is lowered to spare that leaf.
    """
    placed, ceiling = (choose_cuts(score, samples, labels, budget) for score in (grown.held_out, grown.fitted))
    return {label: min(placed[label], ceiling[label]) for label in labels}


def below_cuts(score: Floats, label: np.ndarray, labels: Sequence[str], cuts: Mapping[str, float]) -> Bools:
    weak: Bools = score < np.array([cuts[name] for name in labels])[label]
    return weak


def _highest_cut(score: Floats, right: Samples, share: float, confident: bool) -> float:
    if confident:
        count = effective_count(score < _highest_cut(score, right, share, confident=False), right)
        if upper_bound(0, count, 0.95) >= share:
            return _FLAG_NOTHING
        share = brentq(lambda lost: upper_bound(lost, count, 0.95) - share, 0, share)
    # A new score falls below the k-th lowest of n with probability k / (n + 1).
    order = np.argsort(score)
    affordable = np.cumsum(right.weight[order]) <= share * (right.weight.sum() + right.weight.mean())
    return float(score[order][affordable].max(initial=_FLAG_NOTHING))
