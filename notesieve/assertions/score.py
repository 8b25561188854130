"""Scores assertions against a corpus's. `assertions score` and `evaluate` both print these figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.results import Entity
from notesieve.corpora import AnnotatedNote
from notesieve.measures.bootstrap import Bootstrap, Scores, Share, share
from notesieve.shared.events import Assertion


@dataclass(frozen=True)
class AssertionScores:
    accuracy: Share
    by_class: dict[str, Scores]


def score_on_gold_spans(annotators: Annotators, notes: Sequence[AnnotatedNote]) -> AssertionScores:
    """The annotators are given the corpus's own spans, so the NER model's mistakes play no part."""
    return score_entities(notes, (annotators.annotate(note.as_result()).entities for note in notes))


def score_entities(notes: Sequence[AnnotatedNote], by_note: Iterable[Sequence[Entity]]) -> AssertionScores:
    """An entity counts if it has the span and the label of a mention that carries an assertion."""
    numbers, labelled, answers = [], [], []
    for number, (note, entities) in enumerate(zip(notes, by_note, strict=True)):
        assertions = {(each.start, each.end, each.label): each.assertion for each in note.mentions}
        for entity in entities:
            if assertion := assertions.get((entity.start, entity.end, entity.label)):
                numbers.append(number)
                labelled.append(assertion)
                answers.append(entity.assertion)
    note_of, count = np.array(numbers, dtype=np.int64), Bootstrap(len(notes)).count
    expected, given = np.array(labelled, dtype=np.str_), np.array(answers, dtype=np.str_)
    by_class = {
        name: Scores.of(
            right=count(note_of[(given == name) & (expected == name)]),
            predicted=count(note_of[given == name]),
            gold=count(note_of[expected == name]),
        )
        for name in get_args(Assertion)
    }
    return AssertionScores(share(count(note_of[given == expected]), count(note_of)), by_class)
