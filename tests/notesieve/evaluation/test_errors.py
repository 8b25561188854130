from dataclasses import astuple

import numpy as np
import pytest

from notesieve.evaluation.errors import Confusion, Errors
from notesieve.evaluation.examples import PER_TYPE, Quote
from notesieve.evaluation.report import build_report
from tests.support.trials import entity, note, random_trial, trial


def examples_of(notes, predictions):
    return build_report(trial(notes, predictions), examples=True).examples


def test_a_wrong_prediction_counts_under_its_own_type_and_a_miss_under_the_mentions():
    gold = note((0, 4, "a"), (10, 14, "a"), (20, 24, "a"), (30, 34, "b"))
    predicted = [entity(0, 4, "b"), entity(10, 12, "b", 0.1), entity(30, 32, "b"), entity(40, 44, "a", 0.1)]
    by_type = build_report(trial([gold], [predicted])).errors_by_type
    assert by_type["a"]["ner"] == Errors(wrong_label=0, wrong_span=0, wrong_span_and_label=0, spurious=1, missed=1)
    assert by_type["b"]["ner"] == Errors(wrong_label=1, wrong_span=1, wrong_span_and_label=1, spurious=0, missed=0)
    assert (by_type["a"]["notesieve"].spurious, by_type["a"]["notesieve"].missed) == (0, 2)


def test_errors_by_type_and_confusions_add_up_to_the_whole():
    report = build_report(random_trial(30, ("a", "b", "c")))
    for stage, whole in report.errors.items():
        assert tuple(np.sum([astuple(each[stage]) for each in report.errors_by_type.values()], 0)) == astuple(whole)
    made, kept = (each.wrong_label + each.wrong_span_and_label for each in map(report.errors.get, ("ner", "notesieve")))
    assert sum(each.count for each in report.confusions) == made
    assert sum(each.caught for each in report.confusions) == made - kept > 0


def test_the_commonest_confusion_is_first_and_a_mention_of_the_same_type_excuses_one():
    gold = note((0, 4, "b"), (10, 14, "a"), (20, 24, "a"), (30, 34, "b"), (35, 39, "a"))
    predicted = [entity(0, 4, "a"), entity(10, 14, "b", 0.1), entity(20, 22, "b"), entity(30, 39, "a")]
    assert build_report(trial([gold], [predicted])).confusions == [Confusion("a", "b", 2, 1), Confusion("b", "a", 1, 0)]


def test_the_type_with_the_lowest_strong_f1_is_first_and_one_with_no_f1_is_last():
    gold = note((0, 4, "b"), (10, 14, "c"), (20, 24, "d"), (30, 34, "d"))
    predicted = [entity(0, 4, "b"), entity(10, 14, "c", 0.1), entity(20, 24, "d"), entity(40, 44, "a", 0.1)]
    report = build_report(trial([gold], [predicted]), examples=True)
    assert list(report.by_type) == list(report.errors_by_type) == list(report.examples) == ["c", "d", "b", "a"]


@pytest.mark.parametrize(
    ("predicted", "kind", "text", "types"),
    [
        ([], "missed", "chest pain", "a"),
        ([entity(4, 14, "a", 0.1)], "lost", "chest pain", "a"),
        ([entity(4, 14, "b")], "wrong_label", "chest pain", "ab"),
        ([entity(10, 20, "a")], "wrong_span", "chest pain today", "a"),
        ([entity(0, 9, "b")], "wrong_span_and_label", "Has chest pain", "ab"),
        ([entity(0, 3, "b"), entity(4, 14, "a")], "spurious", "Has", "b"),
    ],
)
def test_each_kind_of_error_is_quoted_under_the_types_that_it_hurts(predicted, kind, text, types):
    whole = "Has chest pain today."
    examples = examples_of([note(text="Other."), note((4, 14, "a"), text=whole)], [[], predicted])
    assert "".join(sorted(label for label in examples if examples[label])) == types
    (example,) = examples[types[0]]
    assert (example.kind, example.count, example.caught, example.text) == (kind, 1, 0, text)
    assert example.before + example.text + example.after == whole


def test_errors_with_the_same_words_are_one_example_that_shows_one_which_got_through():
    notes = [note(text=text) for text in ("rare", "Cold  air", "cold\nAIR", "COLD air")] + [note((0, 4, "b"))]
    predictions = [[entity(0, 4, "a")], [entity(0, 9, "a", 0.1)], [entity(0, 8, "a")], [entity(0, 8, "a")], []]
    common, rare = examples_of(notes, predictions)["a"]
    assert (common.count, common.caught, common.predicted, common.labelled) == (
        3,
        1,
        Quote("a", "cold\nAIR", 0, 8),
        None,
    )
    assert (rare.count, rare.text) == (1, "rare")


def test_a_type_has_few_examples_and_those_that_got_through_come_first():
    text = " ".join(f"w{number:03}" for number in range(2 * PER_TYPE))
    predicted = [entity(5 * at, 5 * at + 4, "a", 0.9 if at % 2 else 0.1) for at in range(2 * PER_TYPE)]
    assert [each.caught for each in examples_of([note(text=text)], [predicted])["a"]] == [0] * PER_TYPE


@pytest.mark.parametrize(
    ("word", "before", "after"), [(" seventy ", "…seventy ", " seventy…"), ("痛", "…痛痛", "痛痛…")]
)
def test_a_passage_is_cut_between_words_where_there_are_any(word, before, after):
    side = word * 100
    (example,) = examples_of([note((len(side), len(side) + 2, "a"), text=f"{side}ER{side}")], [[]])["a"]
    assert example.before.startswith(before) and example.after.endswith(after)
    assert 40 < len(example.before) == len(example.after) <= 61
