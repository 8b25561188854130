import numpy as np
import pytest

from notesieve.review.cases import Fact
from notesieve.review.figures import figures_of, reviews_needed
from notesieve.review.ledger import Snapshot
from notesieve.shared.stream_events import FeedbackEvent
from tests.support.review import case, feedback, snapshot_of

SEEDS = 600
RATES = {"strong": 0.1, "weak": 0.5}
# In a feed's notes: the chance that an entity is weak, and the precision of each verdict. "scans" has 1 note in 4.
FEEDS = {"lab": (0.1, {"strong": 0.95, "weak": 0.4}), "scans": (0.3, {"strong": 0.7, "weak": 0.3})}
FEED_SHARES = {"lab": 0.75, "scans": 0.25}


def expected_share(verdict, only_right):
    return sum(
        FEED_SHARES[feed] * (weak if verdict == "weak" else 1 - weak) * (precision[verdict] if only_right else 1)
        for feed, (weak, precision) in FEEDS.items()
    )


def audited_stream(seed, notes, reviewed):
    """Notes of 20 entities, whose errors go together. Reviewers get to the share `reviewed[feed]` of the sample."""
    random, cases, answers = np.random.default_rng(seed), [], {}
    for note, feed in enumerate(random.choice(list(FEEDS), notes, p=list(FEED_SHARES.values())).tolist()):
        weak_share, precision = FEEDS[feed]
        shared_luck = random.random()
        for index, (side, draw, kept, joined, luck) in enumerate(random.random((20, 5)).tolist()):
            verdict, name = "weak" if side < weak_share else "strong", f"{note}.{index}"
            if draw < RATES[verdict]:
                cases.append(case(name, verdict, feed=feed, note=(None, note), sampling_rate=RATES[verdict]))
                if kept < reviewed[feed]:
                    right = (shared_luck if joined < 0.6 else luck) < precision[verdict]
                    answers[name] = "right" if right else "wrong_span"
    return figures_of(snapshot_of(cases, answers)).overall


@pytest.mark.parametrize(
    ("notes", "reviewed"), [(30, {"lab": 1, "scans": 1}), (150, {"lab": 0.2, "scans": 1})], ids=["few", "one feed most"]
)
def test_over_many_seeds_the_intervals_cover_the_truth_as_often_as_they_claim(notes, reviewed):
    truths = [expected_share(verdict, True) / expected_share(verdict, False) for verdict in RATES]
    truths.append(expected_share("weak", True) / (expected_share("weak", True) + expected_share("strong", True)))
    streams = (audited_stream(seed, notes, reviewed) for seed in range(SEEDS))
    shares = [(*audited.precision.values(), audited.lost) for audited in streams]
    value, low, high = np.array([[(each.value, each.low, each.high) for each in row] for row in shares]).T.swapaxes(
        1, 2
    )

    coverage = ((low <= truths) & (truths <= high)).mean(axis=0)
    print("coverage of strong, weak and lost:", coverage)
    assert (coverage >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / SEEDS)).all()
    assert (coverage[:2] < 0.995).all()  # an interval from 0 to 1 would cover too
    assert value.mean(axis=0) == pytest.approx(truths, abs=0.015)


def test_when_reviewers_favour_weak_entities_the_loss_still_counts_the_whole_sample():
    strong = [case(f"s{n}", sampling_rate=0.01) for n in range(90)]
    weak = [case(f"w{n}", "weak", sampling_rate=0.05) for n in range(50)]
    answers = dict.fromkeys((each.id for each in strong[:3] + weak), "right")
    assert figures_of(snapshot_of(strong + weak, answers)).overall.lost.value == pytest.approx(1000 / 10_000)


def test_with_one_verdict_reviewed_there_is_no_loss_and_with_none_no_figure():
    cases = [case("s"), case("w", "weak"), case("later", bundle="b2")]
    snapshot = snapshot_of(cases, {"w": "right"})
    audited = figures_of(snapshot.of("b1")).overall
    assert list(audited.precision) == ["weak"] and audited.lost is None
    assert figures_of(snapshot.of("b2")).overall.precision == {}


def strong_precision(right, wrong):
    answers = {str(n): "right" if n < right else "wrong_span" for n in range(right + wrong)}
    return figures_of(snapshot_of([case(name) for name in answers], answers)).overall.precision["strong"]


@pytest.mark.parametrize("margin", [0.05, 0.02])
def test_the_reviews_that_are_said_to_be_needed_reach_the_margin_and_a_fifth_fewer_do_not(margin):
    def reached(reviews):
        share = strong_precision(reviews - reviews // 10, reviews // 10)
        return max(share.value - share.low, share.high - share.value)

    needed = 100 + reviews_needed(strong_precision(90, 10), margin)
    assert reached(needed) <= margin < reached(round(0.8 * needed))
    assert reviews_needed(strong_precision(1800, 200), margin) == 0


def test_facts_are_weighted_and_count_only_where_judged_on_a_right_entity_under_a_name_that_it_has():
    def answer(name, word, *marks, fact="dose"):
        facts = [{"kind": "attribute", "name": fact, "right": mark} for mark in marks]
        return name, FeedbackEvent(**feedback(name, word, facts=facts))

    doses = {"facts": (Fact("attribute", "dose", "4 mg"),) * 3}
    cases = [case("rare", "weak", sampling_rate=0.25, **doses), *(case(name, **doses) for name in "abc")]
    answers = [
        answer("rare", "right", False),
        answer("a", "right", True, True, None),
        answer("b", "wrong_span", False),
        answer("c", "right", False, fact="made up"),
    ]
    figures = figures_of(Snapshot(cases, dict(answers)))
    ((name, share),) = figures.by_fact.items()
    assert (name, share.reviews, share.value) == (("attribute", "dose"), 3, pytest.approx(2 / 6))
    assert figures.by_kind == {"attribute": share} and share.effective <= 2
