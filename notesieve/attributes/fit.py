"""Fits the linker's weights to notes whose mentions carry attributes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

from notesieve.attributes.examples import examples
from notesieve.attributes.score import comparable
from notesieve.consumer.annotators.assertion import Assertions
from notesieve.consumer.annotators.attributes.forms import values_by_order
from notesieve.consumer.annotators.attributes.lexicon import Lexicon
from notesieve.consumer.annotators.attributes.links import Links
from notesieve.consumer.annotators.attributes.tokens import Tokenizer
from notesieve.consumer.annotators.attributes.weights import BIAS, SCALE, Weights, model_of
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import load_rules
from notesieve.consumer.annotators.section.annotator import Sections
from notesieve.corpora import AnnotatedNote

_INVERSE_PENALTY = 1.0
_EXAMPLE_WEIGHT = 3.0
# A drug with no status reads as one that is taken, so here silence is an answer too, and the model leans to speaking.
_LEANINGS = {"past": 0.4}
_LEAST_SEEN = 2
_LEAST_WEIGHT = 5  # in hundredths


class Case(NamedTuple):
    features: list[str]
    fact: int | None  # numbers the labelled attribute whose value the link has, if there is one
    distance: int  # in tokens
    weight: float


def fit_weights(notes: Iterable[AnnotatedNote]) -> Weights:
    cases: dict[str, list[Case]] = defaultdict(list)
    for model, case in _cases([*notes, *examples()]):
        cases[model].append(case)
    return Weights({model: _fit(each, _LEANINGS.get(model, 0.0)) for model, each in cases.items()})


def _cases(notes: Sequence[AnnotatedNote]) -> Iterator[tuple[str, Case]]:
    """Yields every link that the annotator would weigh, with the sections and the assertions that it would be given."""
    rules = load_rules(None)
    sections, assertions, tokenizer = Sections(rules), Assertions(rules), Tokenizer(Lexicon.load())
    numbers = count()
    # A corpus says nothing of an attribute that it never labels.
    labelled = {(note.source, each.name) for note in notes for one in note.mentions for each in one.attributes or ()}
    for note in notes:
        result = note.as_result()
        document = Document.of(note.text, result.entities, rules)
        entities = assertions.annotate(document, sections.annotate(document, result)).entities
        tokens = tokenizer.tokens(document, entities)
        links, by_order = Links(tokens), values_by_order(tokens)
        weight = _EXAMPLE_WEIGHT if note.source == "examples" else 1.0
        for mention, entity, at in zip(note.mentions, entities, tokens.of_entity, strict=True):
            if mention.attributes is None or at in by_order:
                continue
            facts = {(each.name, comparable(each.value)): next(numbers) for each in mention.attributes}
            for link in links.of(entity, at):
                if (note.source, link.name) not in labelled:
                    continue
                value = link.value or note.text[slice(*tokens.spans[link.token])]
                fact = facts.get((link.name, comparable(value)))
                yield model_of(link), Case(link.features, fact, abs(link.token - at), weight)


def _fit(cases: Sequence[Case], leaning: float) -> dict[str, int]:
    """Fits one regression, and adds `leaning` to its logits.

    In "ER negative, PR negative" both words have ER's value, and the labels don't say which is meant. The nearest is
    taken at first, and then the one that the first fit prefers.
    """
    seen = Counter(feature for case in cases for feature in case.features)
    names = sorted(feature for feature, times in seen.items() if times >= _LEAST_SEEN)
    matrix = _matrix(cases, names)
    is_right = np.array([case.fact is not None for case in cases])
    weights = np.array([case.weight for case in cases])
    preference = -np.array([case.distance for case in cases], dtype=np.float64)
    regression = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", random_state=0)
    for _ in range(2):
        best = {cases[row].fact: row for row in np.argsort(preference, kind="stable") if is_right[row]}
        rows = np.union1d(np.flatnonzero(~is_right), list(best.values()))
        regression.fit(matrix[rows], is_right[rows], weights[rows])
        preference = regression.decision_function(matrix)
    fitted = {name: round(weight * SCALE) for name, weight in zip(names, regression.coef_[0], strict=True)}
    kept = {name: weight for name, weight in fitted.items() if abs(weight) >= _LEAST_WEIGHT}
    return kept | {BIAS: round((regression.intercept_[0] + leaning) * SCALE)}


def _matrix(cases: Sequence[Case], names: Sequence[str]) -> csr_array:
    """Returns how often each case has each feature, in shape (cases, names)."""
    column_of = {name: column for column, name in enumerate(names)}
    rows = [[column_of[feature] for feature in case.features if feature in column_of] for case in cases]
    indices = np.array([column for row in rows for column in row], dtype=np.int32)
    bounds = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    matrix = csr_array((np.ones(len(indices)), indices, bounds), shape=(len(cases), len(names)))
    matrix.sum_duplicates()
    return matrix
