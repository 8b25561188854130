"""Scores assertions, where the corpus gives them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.evaluation.matching import Matching
from notesieve.evaluation.trial import Trial
from notesieve.measures.bootstrap import Bootstrap, Scores, Share, share
from notesieve.shared.events import Assertion


@dataclass(frozen=True)
class AssertionScores:
    accuracy: Share
    by_class: dict[str, Scores]


@dataclass(frozen=True)
class AssertionReport:
    on_found_entities: AssertionScores  # as served, on the predictions that are right
    on_gold_spans: AssertionScores  # the context step alone, given every mention


def score_assertions(trial: Trial, matching: Matching, bootstrap: Bootstrap) -> AssertionReport | None:
    gold = [mention.assertion for note in trial.notes for mention in note.mentions]
    if not any(gold):
        return None

    def score(answers: Sequence[tuple[int, Assertion]]) -> AssertionScores:
        """Each answer follows the flat position of its mention."""
        known = [(mention, answer) for mention, answer in answers if gold[mention]]
        note = matching.gold.targets.note[[mention for mention, _ in known]]
        expected = np.array([gold[mention] for mention, _ in known], dtype=np.str_)
        given = np.array([answer for _, answer in known], dtype=np.str_)
        by_class = {
            name: Scores.of(
                right=bootstrap.count(note[(given == name) & (expected == name)]),
                predicted=bootstrap.count(note[given == name]),
                gold=bootstrap.count(note[expected == name]),
            )
            for name in get_args(Assertion)
        }
        return AssertionScores(share(bootstrap.count(note[given == expected]), bootstrap.count(note)), by_class)

    served = [entity.assertion for entities in trial.predictions for entity in entities]
    annotators = Annotators.load()
    described = [entity.assertion for note in trial.notes for entity in annotators.annotate(note.as_result()).entities]
    return AssertionReport(
        on_found_entities=score([(mention, served[prediction]) for prediction, mention in matching.right_pairs()]),
        on_gold_spans=score(list(enumerate(described))),
    )
