import json
from dataclasses import replace

import pytest
from nervaluate import Evaluator

from notesieve.consumer.results import Attribute, Concept
from notesieve.evaluation.entity_types import check_types, only_types
from notesieve.evaluation.errors import Errors
from notesieve.evaluation.rendering.tables import tables
from notesieve.evaluation.report import build_report
from notesieve.shared.errors import CorpusError
from tests.support.trials import entity, note, random_trial, trial


def counts(share):
    return share.count, share.total


@pytest.mark.parametrize("stage", ["ner", "notesieve"])
def test_strict_scores_agree_with_nervaluate(stage):
    def inclusive(spans):
        return [{"label": span.label, "start": span.start, "end": span.end - 1} for span in spans]

    labels = ("a", "b", "c")
    observed = random_trial(40, labels)
    kept = [
        [each for each in by_note if stage == "ner" or each.verdict == "strong"] for by_note in observed.predictions
    ]
    gold = [inclusive(each.mentions) for each in observed.notes]
    theirs = Evaluator(gold, [inclusive(each) for each in kept], tags=list(labels), loader="dict").evaluate()
    report = build_report(observed)
    pairs = [(report.overall, theirs["overall"])] + [
        (report.by_type[each], theirs["entities"][each]) for each in labels
    ]
    for outcomes, results in pairs:
        ours, strict = outcomes[stage], results["strict"]
        assert 0 < strict.f1 < 1
        assert (ours.precision.value, ours.recall.value, ours.f1.value) == pytest.approx(
            (strict.precision, strict.recall, strict.f1)
        )


def test_each_kind_of_error_is_counted_before_and_after_the_filter():
    gold = note((0, 4, "a"), (10, 14, "a"), (20, 24, "a"), (30, 34, "a"), (40, 44, "a"), (50, 54, "b"), (55, 59, "a"))
    predicted = [
        entity(0, 4, "a"),
        entity(10, 14, "b", probability=0.1),
        entity(20, 29, "a"),
        entity(32, 34, "b"),
        entity(44, 49, "a"),  # touches a mention, and shares no character with it
        entity(50, 59, "a"),  # covers two mentions, one of its own label
    ]
    report = build_report(trial([gold], [predicted]))
    errors = report.errors
    assert [counts(report.wholly_wrong[stage]) for stage in ("ner", "notesieve")] == [(3, 6), (2, 5)]
    assert errors["ner"] == Errors(wrong_label=1, wrong_span=2, wrong_span_and_label=1, spurious=1, missed=1)
    assert errors["notesieve"] == Errors(wrong_label=0, wrong_span=2, wrong_span_and_label=1, spurious=1, missed=2)


def test_a_prediction_never_matches_a_mention_of_another_note():
    report = build_report(trial([note((0, 4, "a")), note(source="ward")], [[], [entity(0, 4, "a")]]))
    assert counts(report.overall["ner"].precision) == (0, 1)
    assert counts(report.by_source["lab"]["ner"].recall) == (0, 1)
    assert counts(report.by_source["ward"]["ner"].recall) == (0, 0)


def test_losses_removals_and_the_lead_are_counted_at_the_fixed_cut():
    gold = note((0, 4, "a"), (10, 14, "b"))
    predicted = [entity(0, 4, "a"), entity(10, 14, "b", 0.1), entity(20, 24, "a", 0.1), entity(30, 34, "a", 0.1, 0.1)]
    report = build_report(trial([gold], [predicted]))
    (at,) = report.budgets
    assert counts(at.filters["notesieve"].true_positives_lost) == (1, 2)
    assert counts(at.filters["notesieve"].false_positives_removed) == (2, 2)
    assert counts(report.by_type["b"]["notesieve"].true_positives_lost) == (1, 1)
    lead = at.lead
    assert (lead.baseline, lead.false_positives_removed.value, lead.true_positives_lost.value) == (
        "threshold",
        0.5,
        0.5,
    )


def test_a_lookalike_passes_only_under_a_kept_prediction_of_its_type():
    gold = note((90, 94, "a"), lookalikes=[(0, 4, "a"), (10, 14, "a"), (20, 24, "a"), (30, 34, "a")])
    predicted = [entity(0, 9, "a"), entity(10, 14, "a", 0.1), entity(20, 24, "b")]
    passed = build_report(trial([gold], [predicted])).lookalikes
    assert (counts(passed["ner"]), counts(passed["notesieve"])) == ((2, 4), (1, 4))


def test_calibration_sets_each_topics_claim_against_its_precision():
    gold = note((0, 4, "a"), (10, 14, "a"))
    predicted = [entity(0, 4, "a", 1.0), entity(10, 14, "a", 0.92), entity(20, 24, "a", 0.96), entity(30, 34, "a", 0.2)]
    calibration = build_report(trial([gold], [predicted])).calibration["notesieve"]
    assert calibration.expected_error == pytest.approx(3 / 4 * (0.96 - 2 / 3) + 1 / 4 * 0.2)
    assert (calibration.strong.mean_probability, counts(calibration.strong.precision)) == (pytest.approx(0.96), (2, 3))
    assert (calibration.weak.mean_probability, counts(calibration.weak.precision)) == (0.2, (0, 1))


def test_assertions_are_scored_as_served_and_on_every_gold_span():
    text = "She denies fever. She has pneumonia. No cough. She has asthma."
    gold = note(
        (11, 16, "problem", "absent"),
        (26, 35, "problem", "present"),
        (40, 45, "problem", "absent"),
        (55, 61, "problem"),
        text=text,
    )
    predicted = [entity(11, 16, "problem"), entity(26, 35, "problem"), entity(55, 61, "problem")]
    assertions = build_report(trial([gold], [predicted], ("problem",))).assertions
    assert counts(assertions.on_found_entities.by_class["present"].precision) == (1, 2)
    assert counts(assertions.on_found_entities.by_class["absent"].recall) == (0, 1)
    assert counts(assertions.on_gold_spans.accuracy) == (3, 3)


def test_no_predictions_give_zero_recall_and_nulls_in_valid_json():
    report = json.loads(build_report(trial([note((0, 4, "a", "present"))], [[]])).to_json())
    outcome = report["overall"]["notesieve"]
    assert (outcome["precision"]["value"], outcome["recall"]["value"], outcome["f1"]["value"]) == (None, 0, 0)
    assert report["calibration"]["notesieve"]["expected_error"] is None
    assert report["curves"]["notesieve"] == []


def test_the_same_trial_gives_the_same_report():
    observed = random_trial(10, ("a", "b"))
    assert build_report(observed) == build_report(observed)


@pytest.mark.parametrize(("notes", "warned"), [(19, True), (20, False)])
def test_too_few_notes_for_intervals_are_warned_of(notes, warned):
    assert bool(build_report(random_trial(notes, ("a",))).warnings) == warned


def test_types_on_one_side_only_count_as_errors_and_are_warned_of():
    observed = trial([note((0, 4, "a"), (10, 14, "Drug"))], [[entity(0, 4, "a"), entity(10, 14, "b")]])
    report = build_report(observed)
    assert (report.overall["ner"].precision.value, report.overall["ner"].recall.value) == (0.5, 0.5)
    assert "can't find 'Drug'" in report.warnings[0]
    assert "no mention of 'b'" in report.warnings[1]
    assert counts(build_report(only_types(observed, {"a", "Drug"})).overall["notesieve"].precision) == (1, 1)


@pytest.mark.parametrize(("mentions", "message"), [([], "no mentions"), ([(0, 4, "Drug")], "share no entity type")])
def test_a_corpus_that_can_score_nothing_is_refused(mentions, message):
    with pytest.raises(CorpusError, match=message):
        check_types([note(*mentions)], ("a", "b"))


def test_values_and_codes_are_scored_on_the_entities_that_were_found():
    positive, negative = (Attribute("result", "positive"),), (Attribute("result", "negative"),)
    blank = note((0, 4, "a"), (10, 14, "a"), (20, 24, "a"))
    gold = replace(blank, mentions=[replace(each, attributes=positive, codes=("D000001",)) for each in blank.mentions])
    predicted = [
        replace(entity(0, 4, "a"), attributes=positive, concepts=(Concept("MeSH", "D000001", "right"),)),
        replace(entity(10, 14, "a"), attributes=negative),
        replace(entity(20, 22, "a"), attributes=positive, concepts=(Concept("MeSH", "D000002", "wrong"),)),
    ]
    report = build_report(trial([gold], [predicted]))
    assert counts(report.attributes.by_name["result"].precision) == counts(report.attributes.opposite) == (1, 2)
    assert json.loads(report.to_json())["concepts"] == {"a": {"MeSH": {"labelled": 2, "linked": 1, "right": 1}}}
    assert {"attributes", "concepts"} <= tables(report).keys()
