"""Repairs a tree from a few hundred reviews, which are too few to grow one.

A penalised linear model learns how the tree errs now, so where the reviews say little the tree's own view stands.
Each leaf then copies that model over the audit events that reach it, reviewed or not, and splits if enough do.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.preprocessing import QuantileTransformer
from sklearn.tree import DecisionTreeRegressor

from notesieve.consumer.arrays import Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.noise.tree import Judge, Leaf, Split, Tree
from notesieve.fitting.trees import export_nodes
from notesieve.measures.samples import Samples

Nodes = tuple[Split | Leaf, ...]

_PENALTY = 15.0  # on calibration notes 3 did as well after a shift, and worse with none
_INTERCEPT_SCALE = 3.0  # all but frees it from the penalty
_QUANTILES = 33
_GRAFT_DEPTH = 3
_MOST_DEPTH = 16  # repairs of repairs must not make paths too long to read
_LEAF_EVENTS = 10


def probabilities(nodes: Nodes, bundle: Bundle, features: Floats) -> Floats:
    judge = Judge(Tree(nodes=nodes, cuts=bundle.tree.cuts), bundle.feature_names, bundle.labels)
    return judge.probabilities(judge.leaves(features))


def repaired_tree(bundle: Bundle, samples: Samples, examples: Floats) -> Nodes:
    """`examples` are the features of the audit events, (events, features)."""
    judge = Judge(bundle.tree, bundle.feature_names, bundle.labels)
    leaves = judge.leaves(examples)
    target = _fit_teacher(judge, samples, examples)(examples)
    nodes = list(bundle.tree.nodes)
    for leaf in np.unique(leaves).tolist():
        rows = leaves == leaf
        room = min(_GRAFT_DEPTH, _MOST_DEPTH - len(judge.path(leaf, examples[0])))
        least = _LEAF_EVENTS if room > 0 else len(examples)
        graft = DecisionTreeRegressor(max_depth=max(room, 1), min_samples_leaf=least, random_state=0)
        grown = export_nodes(graft.fit(examples[rows], target[rows]), bundle.feature_names, lambda mean: mean.round(5))
        nodes[leaf], *below = (_moved(node, len(nodes) - 1) for node in grown)
        nodes += below
    return tuple(nodes)


def _fit_teacher(judge: Judge, samples: Samples, examples: Floats) -> Callable[[Floats], Floats]:
    # Ranks, as features differ in scale by many powers of ten.
    ranks = QuantileTransformer(n_quantiles=min(_QUANTILES, len(examples)), random_state=0).fit(examples)
    centre = ranks.transform(examples).mean(axis=0)

    def design(features: Floats) -> Floats:
        """The last column is the current tree's log odds."""
        odds = logit(judge.probabilities(judge.leaves(features)).clip(0.01, 0.99))
        return np.column_stack([ranks.transform(features) - centre, np.full(len(odds), _INTERCEPT_SCALE), odds])

    def corrected(rows: Floats, coefficients: Floats) -> Floats:
        return rows[:, -1] + rows @ coefficients

    known, weight = design(samples.features), samples.weight / samples.weight.mean()

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        odds = corrected(known, coefficients)
        loss = weight @ (np.logaddexp(0, odds) - odds * samples.right) + _PENALTY * coefficients @ coefficients / 2
        return float(loss), known.T @ (weight * (expit(odds) - samples.right)) + _PENALTY * coefficients

    best = minimize(loss_and_gradient, np.zeros(known.shape[1]), jac=True, method="L-BFGS-B").x
    return lambda features: expit(corrected(design(features), best))


def _moved(node: Split | Leaf, by: int) -> Split | Leaf:
    return (
        node if isinstance(node, Leaf) else node.model_copy(update={"left": node.left + by, "right": node.right + by})
    )
