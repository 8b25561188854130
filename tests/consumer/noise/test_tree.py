import operator

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.tree import DecisionTreeRegressor

from notesieve.consumer.noise.doubts import DOUBTS
from notesieve.consumer.noise.explain import explain
from notesieve.consumer.noise.tree import Judge, Tree
from notesieve.consumer.results import Step
from notesieve.consumer.stopwatch import Stopwatch
from notesieve.fitting.trees import export_nodes


def test_the_served_json_tree_agrees_with_scikit_learn():
    rng, names = np.random.default_rng(0), ["a", "b", "c"]
    features = (rng.random((3000, 3)) ** 4 * [1, 1e-4, 100]).astype(np.float32)
    grown = DecisionTreeRegressor(max_depth=9, random_state=0).fit(features, rng.random(3000))
    stored = Tree(nodes=export_nodes(grown, names, lambda raw: raw), cuts={"x": 0.5}).model_dump_json()
    judge = Judge(Tree.model_validate_json(stored), names, ["x"])
    on_thresholds = np.repeat(grown.tree_.threshold[:, None], 3, axis=1).astype(np.float32)
    rows = np.concatenate([features, on_thresholds])

    leaves = judge.leaves(rows)

    assert leaves.tolist() == grown.apply(rows).tolist()
    assert judge.weak(leaves, np.zeros(len(rows), int)).tolist() == (grown.predict(rows) < 0.5).tolist()
    for leaf, row, visited in zip(leaves, rows, grown.decision_path(rows).tolil().rows, strict=True):
        path = judge.path(leaf, row)
        assert [step.threshold for step in path] == grown.tree_.threshold[visited[:-1]].tolist()
        assert all({"<=": operator.le, ">": operator.gt}[step.op](step.value, step.threshold) for step in path)


def test_a_tree_with_a_loop_is_refused():
    with pytest.raises(ValidationError, match="comes before it"):
        Tree(nodes=[{"feature": "a", "threshold": 0, "left": 0, "right": 0}], cuts={})


def test_an_explanation_gives_only_what_counts_against_the_entity():
    path = [
        Step("Span_joint_prob", "<=", 0.9, 0.42),
        Step("Type_is_test", "<=", 0.5, 0),
        Step("Span_joint_prob", "<=", 0.6, 0.42),
        Step("Lexicon_phrase_count", ">", 2, 30),
        Step("Lexicon_first_word_count", "<=", 500, 400),  # on the doubtful side of the split, yet hardly rare
        Step("Span_mean_prob", "<=", 0.9, 0.7),  # says the same as the joint probability
        Step("Span_ends_later_prob", ">", 0.1, 0.3),
    ]
    assert explain("problem", path) == [
        "The name may go on into the next word (30%).",
        "The model gives this exact span a probability of 42%.",
    ]


# A high or low value of these says nothing against an entity by itself.
NEUTRAL = {"Span_pieces_per_word", "Span_characters", "Span_in_capitals", "Note_same_type_count"}
NEUTRAL |= {"Lexicon_known_name", "Lexicon_known_name_less_a_word"}


def can_be_explained(feature):
    steps = [Step(feature, "<=", 0.5, 0), Step(feature, ">", 0.5, 5)]
    return any(explain("problem", [step]) != explain("problem", []) for step in steps)


def test_every_feature_can_be_explained(pipeline):
    (prediction,) = pipeline.recognizer.predict(["No pneumonia."], Stopwatch())
    names = set(pipeline.bundle.featurizer.columns(prediction))
    assert {doubt.feature for doubts in DOUBTS.values() for doubt in doubts} <= names
    assert {name for name in names if not can_be_explained(name) and not name.startswith("Type_is_")} == NEUTRAL
    assert not can_be_explained("Span_feature_that_nobody_described")


def test_a_high_confidence_is_no_reason_for_doubt():
    assert "97%" not in " ".join(explain("problem", [Step("Span_joint_prob", "<=", 0.99, 0.97)]))
