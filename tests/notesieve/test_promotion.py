import pytest

from notesieve.measures.bootstrap import Estimate
from notesieve.repair.comparison import Appraisal, BeforeAndAfter


def row(current, new, margin):
    return BeforeAndAfter(*(Estimate(value, value - margin, value + margin) for value in (current, new, new - current)))


@pytest.mark.parametrize(
    ("lost_now", "removed_by_the_new", "promote"), [(0.11, 0.48, True), (0.11, 0.40, False), (0.05, 0.48, False)]
)
def test_an_unproven_fall_in_removals_is_borne_only_to_mend_the_budget(lost_now, removed_by_the_new, promote):
    removed = row(0.52, removed_by_the_new, 0.05)
    comparison = Appraisal(0.05, row(lost_now, 0.05, 0.02), removed, removed, brier=row(0.12, 0.11, 0.005))
    assert comparison.promote == promote


@pytest.mark.parametrize(
    ("lost_now", "new_brier", "promote"), [(0.11, 0.122, True), (0.11, 0.13, False), (0.05, 0.122, False)]
)
def test_an_unproven_rise_in_the_brier_score_is_borne_only_to_mend_the_budget(lost_now, new_brier, promote):
    removed = row(0.52, 0.60, 0.05)
    comparison = Appraisal(0.05, row(lost_now, 0.05, 0.02), removed, removed, brier=row(0.12, new_brier, 0.005))
    assert comparison.promote == promote
