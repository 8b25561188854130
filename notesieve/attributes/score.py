"""Scores attributes against a corpus's. They are compared by value, wherever in the note the value was read."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Floats
from notesieve.consumer.results import Attribute, Entity
from notesieve.corpora import AnnotatedNote
from notesieve.measures.bootstrap import Bootstrap, Scores, Share, share
from notesieve.measures.matching import Fit, Matching

_OPPOSITES = [{"positive", "negative"}, {"high", "low"}, {"intact", "lost"}, {"normal", "abnormal"}]


@dataclass(frozen=True)
class AttributeScores:
    by_name: dict[str, Scores]  # for the names that the corpus uses
    opposite: Share  # of the results given to mentions that have one, those of the opposite sign


def comparable(value: str) -> str:
    return "".join(value.casefold().split())


def score_entities(notes: Sequence[AnnotatedNote], by_note: Iterable[Sequence[Entity]]) -> AttributeScores:
    """An entity counts if it has the span and the label of a mention whose attributes were labelled."""
    # Each list holds a note's number once for every time that the note adds to the count.
    labelled: dict[str, list[int]] = defaultdict(list)
    given: dict[str, list[int]] = defaultdict(list)
    right: dict[str, list[int]] = defaultdict(list)
    results: list[int] = []
    opposite: list[int] = []
    for number, mention, entity in Matching.of(notes, by_note).pairs(Fit.RIGHT):
        if mention.attributes is None:
            continue
        expected, found = _facts(mention.attributes), _facts(entity.attributes)
        for counts, facts in ((labelled, expected), (given, found), (right, expected & found)):
            for name, _ in facts:
                counts[name].append(number)
        if (truths := _results(expected)) and (answers := _results(found)):
            results.append(number)
            if truths.isdisjoint(answers) and truths | answers in _OPPOSITES:
                opposite.append(number)

    bootstrap = Bootstrap(len(notes))

    def count(numbers: list[int]) -> Floats:
        return bootstrap.count(np.array(numbers, dtype=np.int64))

    by_name = {
        name: Scores.of(right=count(right[name]), predicted=count(given[name]), gold=count(labelled[name]))
        for name in sorted(labelled)
    }
    return AttributeScores(by_name, share(count(opposite), count(results)))


def _facts(attributes: Iterable[Attribute]) -> set[tuple[str, str]]:
    return {(each.name, comparable(each.value)) for each in attributes}


def _results(facts: set[tuple[str, str]]) -> set[str]:
    return {value for name, value in facts if name == "result"}
