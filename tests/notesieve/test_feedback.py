import json
from itertools import islice

import numpy as np
import pytest

from notesieve.consumer.bundle import Bundle
from notesieve.fitting.budget import Budget, below_cuts
from notesieve.repair.refit import refit
from notesieve.repair.reviews import reviews_of
from notesieve.repair.tree import probabilities
from notesieve.review.ledger import Snapshot
from notesieve.shared.errors import CorpusError
from notesieve.shared.events import Note
from tests.support.commands import finished
from tests.support.kafka import wait_for
from tests.support.models import write_notes
from tests.support.review import case, feedback, snapshot_of
from tests.support.workers import Fleet, note


@pytest.fixture(scope="module")
def sampled(pipeline, invented_rows):
    """Real entities with their features, from the invented notes."""
    results = pipeline.process([Note(note_id="n", text=row["text"]) for row in invented_rows[::3]]).results
    common = {"bundle": pipeline.bundle.id}
    return [
        case(
            f"{n}.{e.start}", e.verdict, label=e.label, probability=e.probability, features=e.features, note=n, **common
        )
        for n, result in enumerate(results)
        for e in result.entities
    ]


def answered(cases, chance):
    """Every other note is reviewed. An entity is right with `chance(case)`."""
    draw = np.random.default_rng(0).random
    answers = {each.id: "right" if draw() < chance(each) else "wrong_span" for each in cases if each.note % 2}
    return snapshot_of(cases, answers)


def flagged_by(bundle, cases):
    label = np.array([bundle.labels.index(each.label) for each in cases])
    score = probabilities(bundle.tree.nodes, bundle, np.array([each.features for each in cases]))
    return below_cuts(score, label, bundle.labels, bundle.tree.cuts)


def test_when_long_names_go_wrong_the_repair_flags_them_in_unreviewed_notes_and_is_promoted(
    pipeline, sampled, tmp_path
):
    def is_long(entity):
        return entity.features[current.feature_names.index("Span_words")] > 1

    current = pipeline.bundle
    snapshot = answered(sampled, lambda each: 0.05 if is_long(each) else each.probability)
    comparison = refit(current, reviews_of(snapshot, current), Budget(), tmp_path)
    assert comparison.promote and comparison.removed_at_budget.change.low > 0.1
    assert comparison.lost.new.value == pytest.approx(0.05, abs=0.03)

    new = Bundle.open(tmp_path)
    unseen = [each for each in sampled if each.id not in snapshot.answers]
    weak, long = flagged_by(new, unseen), np.array([is_long(each) for each in unseen])
    assert weak[long].mean() > 0.4 and weak[~long].mean() < 0.15
    assert new.manifest.reference["problem"].precision < 0.7
    assert len(reviews_of(snapshot, new).samples) == len(snapshot.answers)  # its parent's reviews still count


def test_when_the_current_probabilities_are_true_the_repair_shows_no_better_ones(pipeline, sampled, tmp_path):
    reviews = reviews_of(answered(sampled, lambda each: each.probability), pipeline.bundle)
    comparison = refit(pipeline.bundle, reviews, Budget(), tmp_path)
    assert not comparison.promote and comparison.brier.change.value == pytest.approx(0, abs=0.005)


def test_a_large_repair_keeps_the_budget_on_notes_that_were_never_sampled(pipeline, sampled, tmp_path):
    losses = []
    for part in range(4):
        audited = [each for each in sampled if each.note % 4 == part]
        answers = {each.id: "wrong_label" if each.label == "test" else "right" for each in audited}
        out = tmp_path / str(part)
        refit(pipeline.bundle, reviews_of(snapshot_of(audited, answers), pipeline.bundle), Budget(0.05), out)
        right = [each for each in sampled if each.note % 4 != part and each.label != "test"]
        losses.append(flagged_by(Bundle.open(out), right).mean())
    assert 0.03 < np.mean(losses) < 0.07


def test_the_order_in_which_events_arrive_changes_neither_the_bundle_nor_the_advice(pipeline, sampled, tmp_path):
    current, answers = pipeline.bundle, answered(sampled, lambda each: each.probability).answers
    forwards, backwards = (
        refit(current, reviews_of(Snapshot(cases, answers), current), Budget(), tmp_path / name)
        for name, cases in (("forwards", sampled), ("backwards", sampled[::-1]))
    )
    assert forwards == backwards
    assert Bundle.open(tmp_path / "forwards").id == Bundle.open(tmp_path / "backwards").id


def test_reviews_that_are_few_one_sided_or_of_another_feed_are_refused(pipeline, sampled):
    answers = answered(sampled, lambda each: 0.5).answers
    with pytest.raises(CorpusError, match="there are 30 reviews"):
        reviews_of(Snapshot(sampled, dict(islice(answers.items(), 30))), pipeline.bundle)
    with pytest.raises(CorpusError, match=", 0 weak"):
        reviews_of(Snapshot([each for each in sampled if each.verdict == "strong"], answers), pipeline.bundle)
    with pytest.raises(CorpusError, match="none is from the bundle"):
        reviews_of(Snapshot(sampled, answers), pipeline.bundle, ["scans"])


@pytest.mark.parametrize("arguments", [(), ("--feedback", "notes.jsonl"), ("notes.jsonl", "--feed", "lab")])
def test_fit_takes_a_corpus_or_feedback_but_not_both(arguments, nowhere, tmp_path):
    outcome = finished("fit", "--out", tmp_path, *arguments, environment=nowhere.environment)
    assert outcome.returncode == 2 and "--feedback" in outcome.stderr


@pytest.mark.kafka
def test_a_bundle_fitted_from_the_topics_is_taken_up_live_and_can_be_evaluated(
    kafka, pipeline, invented_rows, tmp_path
):
    settings, link, out = kafka.settings(), tmp_path / "current", tmp_path / "refit"
    link.symlink_to(pipeline.bundle.folder)
    rates = {"NOTESIEVE_AUDIT_STRONG_RATE": "1", "NOTESIEVE_AUDIT_WEAK_RATE": "1"}
    with Fleet(kafka, tmp_path, NOTESIEVE_BUNDLE=str(link), **rates) as fleet:
        worker = fleet.start()
        kafka.send([note(n, row["text"].upper()) for n, row in enumerate(invented_rows[::5])])
        fleet.drain()
        entities = [event["entity"] for event in kafka.events(settings.audit_topic)]
        answers = [feedback(each["id"], "wrong_label" if each["label"] == "test" else "right") for each in entities]
        kafka.send(answers, settings.feedback_topic)

        flags = ("--feedback", "--bundle", link, "--budget", "4%", "--out", out, "--since", "2020-01-05T10:00Z")
        fitted = finished("fit", *flags, environment=kafka.environment)
        assert fitted.returncode == 0 and "Promote: the new bundle" in fitted.stdout, fitted
        (tmp_path / "next").symlink_to(out)
        (tmp_path / "next").replace(link)
        new = Bundle.open(out)
        wait_for(lambda: worker.metric("notesieve_bundle_info", bundle=new.id), "the swap")
    assert new.manifest.budget == 0.04 and new.definitions == pipeline.bundle.definitions

    corpus = write_notes(tmp_path / "corpus.jsonl", invented_rows[:5])
    evaluated = finished("evaluate", corpus, "--bundle", out, "--json")
    assert evaluated.returncode == 0 and new.id in json.dumps(json.loads(evaluated.stdout)), evaluated.stderr
