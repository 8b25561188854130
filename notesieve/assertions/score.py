"""Scores assertions against a corpus's. `assertions score` and `evaluate` both print these figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np

from notesieve.consumer.annotators.row import Annotators
from notesieve.consumer.results import Entity
from notesieve.corpora import AnnotatedNote
from notesieve.measures.bootstrap import Bootstrap, Scores, Share, share
from notesieve.measures.matching import Fit, Matching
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
    pairs = [pair for pair in Matching.of(notes, by_note).pairs(Fit.RIGHT) if pair.mention.assertion]
    note_of = np.array([pair.note for pair in pairs], dtype=np.int64)
    expected = np.array([pair.mention.assertion for pair in pairs], dtype=np.str_)
    given = np.array([pair.entity.assertion for pair in pairs], dtype=np.str_)
    count = Bootstrap(len(notes)).count
    by_class = {
        name: Scores.of(
            right=count(note_of[(given == name) & (expected == name)]),
            predicted=count(note_of[given == name]),
            gold=count(note_of[expected == name]),
        )
        for name in get_args(Assertion)
    }
    return AssertionScores(share(count(note_of[given == expected]), count(note_of)), by_class)
