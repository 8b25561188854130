"""Grows the tree: the paper's, straight from right and wrong, or ours, distilled from boosted trees."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.noise.tree import Leaf, Split
from notesieve.fitting.budget import Grown
from notesieve.measures.samples import Samples
from notesieve.shared.errors import ConfigError

# The groups of features, which a tree can be grown without.
GROUPS = ("pdm", "statistics", "span", "note", "lexicon")
NOT_IN_THE_PAPER = ("span", "note", "lexicon")

_FOLDS = 5

# A grower's tree predicts the chance of being right. On 0 and 1 its squared error is a classifier's Gini impurity.
Grower = Callable[[Samples], DecisionTreeRegressor]


def grow(grower: Grower, samples: Samples, names: Sequence[str], seed: int) -> Grown:
    """Cross-fits over notes to learn how such a tree does on new ones, then grows it from all of them."""
    fold = _folds(samples.note, seed)
    raw = np.empty(len(samples))
    # Boosting this little data gains nothing from threads, and on a busy machine they spin for minutes.
    with threadpool_limits(1):
        for held in (fold == index for index in np.unique(fold)):
            raw[held] = grower(samples[~held]).predict(samples.features[held])
        tree = grower(samples)
    calibrate = _platt_scaling(raw, samples)
    return Grown(export_nodes(tree, names, calibrate), calibrate(raw), calibrate(tree.predict(samples.features)))


def plain_tree(seed: int) -> Grower:
    """The paper gives no settings. Deeper trees did no better in cross-validation."""

    def grower(samples: Samples) -> DecisionTreeRegressor:
        tree = DecisionTreeRegressor(max_depth=4, min_samples_leaf=40, random_state=seed)
        return tree.fit(samples.features, samples.right, samples.weight)

    return grower


def distilled_tree(unlabelled: Floats, seed: int) -> Grower:
    """Boosted trees judge better than one tree but can't be read. One tree can copy them, given enough examples."""

    def grower(samples: Samples) -> DecisionTreeRegressor:
        if samples.right.all() or not samples.right.any():
            return plain_tree(seed)(samples)
        booster = _fit_booster(samples, seed)
        examples = np.concatenate([samples.features, unlabelled])
        tree = DecisionTreeRegressor(max_depth=10, max_leaf_nodes=256, min_samples_leaf=10, random_state=seed)
        return tree.fit(examples, booster(examples))

    return grower


def _fit_booster(samples: Samples, seed: int) -> Callable[[Floats], Floats]:
    booster = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=250,
        max_depth=4,
        max_features=0.2,
        max_bins=63,
        l2_regularization=10,
        early_stopping=False,
        random_state=seed,
    ).fit(samples.features, samples.right, samples.weight / samples.weight.mean())
    return lambda features: booster.predict_proba(features)[:, 1]


def export_nodes(
    tree: DecisionTreeRegressor, names: Sequence[str], calibrate: Callable[[Floats], Floats]
) -> tuple[Split | Leaf, ...]:
    grown = tree.tree_
    probability = calibrate(grown.value[:, 0, 0])
    return tuple(
        Leaf(probability=probability[node], samples=grown.n_node_samples[node])
        if left < 0
        else Split(feature=names[grown.feature[node]], threshold=grown.threshold[node], left=left, right=right)
        for node, (left, right) in enumerate(zip(grown.children_left, grown.children_right, strict=True))
    )


def _folds(note: Ints, seed: int) -> Ints:
    _, number = np.unique(note, return_inverse=True)
    fold_of_note: Ints = np.random.default_rng(seed).permutation(number.max() + 1) % _FOLDS
    return fold_of_note[number]


def _platt_scaling(raw: Floats, samples: Samples) -> Callable[[Floats], Floats]:
    def odds(score: Floats) -> Floats:
        return np.asarray(logit(np.clip(score, 1e-3, 1 - 1e-3)))

    line = LogisticRegression().fit(odds(raw)[:, None], samples.right, samples.weight / samples.weight.mean())
    return lambda score: expit(line.coef_[0, 0] * odds(score) + line.intercept_[0]).round(5)


def columns_without(names: Sequence[str], groups: Collection[str]) -> list[int]:
    """The entity's type always stays."""
    if unknown := set(groups) - set(GROUPS):
        raise ConfigError(f"there is no group of features {min(unknown)!r}; there are {', '.join(GROUPS)}")
    return [index for index, name in enumerate(names) if _group_of(name) not in groups]


def _group_of(name: str) -> str:
    prefix = name.partition("_")[0].lower()
    return prefix if prefix in (*GROUPS, "type") else "statistics"
