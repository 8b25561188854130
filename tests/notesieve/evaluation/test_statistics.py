import numpy as np
import pytest
from scipy.stats import binomtest

from notesieve.evaluation.scores import read_curve
from notesieve.measures.bootstrap import Bootstrap, ratio, share


def share_of(notes, hit, note_of_each):
    bootstrap = Bootstrap(notes)
    return share(bootstrap.count(note_of_each[hit]), bootstrap.count(note_of_each))


@pytest.mark.parametrize("notes", [400, 5000])
def test_independent_items_get_about_the_binomial_interval(notes):
    hit = np.random.default_rng(1).random(notes) < 0.3
    ours, exact = share_of(notes, hit, np.arange(notes)), binomtest(int(hit.sum()), notes).proportion_ci()
    assert (ours.low, ours.high) == pytest.approx(exact, abs=0.1 * (exact.high - exact.low))


def test_items_that_go_together_by_note_get_a_wider_interval():
    hit = np.arange(400) < 120
    together, apart = share_of(20, hit, np.arange(400) // 20), share_of(400, hit, np.arange(400))
    assert together.value == apart.value == 0.3
    assert together.high - together.low > 3 * (apart.high - apart.low)


@pytest.mark.parametrize("count", [0, 12])
def test_none_or_all_of_a_few_is_not_reported_as_certain(count):
    ours = share_of(12, np.arange(12) < count, np.arange(12))
    assert (ours.low, ours.high) == pytest.approx(binomtest(count, 12).proportion_ci())


def test_one_note_gives_no_interval():
    ours = share_of(1, np.array([True, False]), np.zeros(2, dtype=int))
    assert (ours.value, ours.low, ours.high) == (0.5, None, None)


def test_a_small_steady_lead_is_clear_because_the_draws_are_paired():
    bootstrap = Bootstrap(200)
    ours, theirs, whole = (bootstrap.count(np.arange(count)) for count in (108, 100, 200))
    assert share(ours, whole).low < share(theirs, whole).value
    assert ratio(ours - theirs, whole).low > 0


def removed(probability, right, losses):
    return [point.false_positives_removed for point in read_curve(np.array(probability), np.array(right), losses)]


def test_the_curve_takes_every_false_positive_that_a_loss_pays_for():
    right = [False, True, False, False, True, False]
    assert removed([0.1, 0.2, 0.3, 0.4, 0.5, 0.6], right, [0, 0.25, 0.5, 1]) == [0.25, 0.25, 0.75, 1]


@pytest.mark.parametrize("right", [[False, False, True, True], [True, True, False, False]])
def test_a_tie_removes_no_more_than_chance_whatever_its_order(right):
    assert removed([0.9] * 4, right, [0.05, 0.5]) == pytest.approx([0.05, 0.5])
