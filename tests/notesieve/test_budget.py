"""The budget, on simulated predictions whose true loss can be worked out."""

import numpy as np
import pytest

from notesieve.cli.fit import parse_budget
from notesieve.fitting.budget import Budget, Grown, below_cuts, choose_cuts, tree_cuts
from notesieve.fitting.trees import distilled_tree, grow
from notesieve.measures.samples import Samples
from notesieve.shared.errors import ConfigError

LABELS = ["easy", "hard", "rare"]


def right_predictions(rng, easy, hard, rare=0):
    """Scores are uniform: over 0 to 1 for the easy type, and over 0 to 0.1 for the others."""
    label = np.repeat([0, 1, 2], [easy, hard, rare])
    score = rng.random(len(label)) * np.where(label == 0, 1, 0.1)
    note = rng.integers(0, 100, len(label))
    return score, Samples(score[:, None], label, note, np.ones(len(label), bool), np.ones(len(label)))


def true_losses(budget, runs=300):
    """(runs, 3): overall, of the easy type and of the hard one."""
    rng = np.random.default_rng(0)
    cuts = [choose_cuts(*right_predictions(rng, 800, 200), LABELS, budget) for _ in range(runs)]
    return np.array([[0.8 * cut["easy"] + 2 * cut["hard"], cut["easy"], 10 * cut["hard"]] for cut in cuts])


def test_the_expected_loss_is_the_budget_and_no_type_pays_over_twice_it():
    overall, easy, hard = true_losses(Budget(0.05)).mean(axis=0)
    assert overall == pytest.approx(0.05, abs=0.003)
    assert easy < hard < 0.1


def test_a_confident_budget_is_seldom_exceeded():
    assert (true_losses(Budget(0.05))[:, 0] > 0.05).mean() > 0.3
    overall = true_losses(Budget(0.05, confident=True))[:, 0]
    assert (overall > 0.05).mean() < 0.085  # 5%, and the chance of 300 runs
    assert overall.mean() > 0.03


def test_a_large_leaf_just_below_the_cut_is_spared():
    held_out, samples = right_predictions(np.random.default_rng(0), 1000, 0)
    by_leaf = np.select([held_out < 0.02, held_out < 0.2], [0.01, 0.03], 0.9)
    cuts = tree_cuts(Grown((), held_out, by_leaf), samples, LABELS, Budget(0.05))
    assert choose_cuts(held_out, samples, LABELS, Budget(0.05))["easy"] > 0.03
    assert np.array_equal(below_cuts(by_leaf, samples.label, LABELS, cuts), by_leaf == 0.01)


def test_a_type_can_have_a_budget_of_its_own():
    _, easy, hard = true_losses(Budget(0.01, {"hard": 0.2})).mean(axis=0)
    assert (easy, hard) == pytest.approx((0.01, 0.2), rel=0.05)


def test_a_type_with_too_little_data_flags_nothing():
    cuts = choose_cuts(*right_predictions(np.random.default_rng(0), 500, 500, rare=10), LABELS, Budget(0.2))
    assert cuts["rare"] == 0 < cuts["hard"]


def test_features_that_are_only_noise_earn_no_credit():
    """A tree scored on its own training rows would seem to find the wrong ones."""
    rng = np.random.default_rng(0)
    label, right = np.zeros(1000, int), rng.random(1000) > 0.3
    samples = Samples(rng.random((1000, 6)).astype(np.float32), label, np.arange(1000) // 10, right, np.ones(1000))
    held_out = grow(distilled_tree(samples.features[:0], seed=0), samples, "abcdef", seed=0).held_out
    weak = below_cuts(held_out, label, ["x"], choose_cuts(held_out, samples, ["x"], Budget(0.1)))
    assert weak[~right].mean() < 0.17
    assert held_out.mean() == pytest.approx(right.mean(), abs=0.01)
    assert held_out.std() < 0.05


def test_budgets_are_read_as_shares_or_percentages():
    assert parse_budget(["3%", "stage = 0.01"], True) == Budget(0.03, {"stage": 0.01}, True)
    for wrong in ("5", "stage", "-1%"):
        with pytest.raises(ConfigError, match="give a share"):
            parse_budget([wrong], False)
