"""Fits the weights: a linear support vector machine for each assertion against the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple, cast

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.svm import LinearSVC

from notesieve.assertions.examples import examples
from notesieve.consumer.annotators.assertion.cues import load_cues
from notesieve.consumer.annotators.assertion.evidence import evidence
from notesieve.consumer.annotators.assertion.forms import form_marks
from notesieve.consumer.annotators.assertion.reading import Reader
from notesieve.consumer.annotators.assertion.weights import ASSERTIONS, EVERY_LABEL, OTHER_LABELS, Weights
from notesieve.consumer.annotators.document import Document
from notesieve.consumer.annotators.rules import Rules
from notesieve.corpora.notes import AnnotatedNote
from notesieve.shared.events import Assertion

Feature = tuple[str, str, str]  # label, name, value

_MIN_NOTES = 3  # a word that fewer notes hold gets no weight, which also keeps most names out of the file
_MOST_WEIGHTS = 24_000  # which keeps the file under 900 KB
_MIN_WEIGHT = 0.02
_C = 0.02
_BAG_SCALE = 0.6  # a smaller scale is a stronger penalty: a word that is merely nearby says little of a new note
_ASSERTION_WEIGHTS = {"present": 1.0, "absent": 1.4, "possible": 2.5, "family": 3.0}
_EXAMPLE_WEIGHT = 4
_OTHER_LABELS_WEIGHT = 0.3  # every mention is also fitted without its label, for the labels of other NER models


class _Row(NamedTuple):
    features: list[Feature]
    assertion: Assertion
    weight: float


def fit_weights(notes: Sequence[AnnotatedNote], rules: Rules) -> Weights:
    """Mentions that carry no assertion are read as present."""
    cues = load_cues()
    reader = Reader(cues)
    rows: list[_Row] = []
    seen: Counter[Feature] = Counter()
    for weight, group in ((1, notes), (_EXAMPLE_WEIGHT, examples(cues))):
        for note in group:
            of_note = list(_rows(note, rules, reader, weight))
            seen.update(dict.fromkeys((feature for row in of_note for feature in row.features), weight))
            rows += of_note
    features = sorted(feature for feature, count in seen.items() if count >= _MIN_NOTES)
    # The second fit makes up for the small weights that the first one showed could go.
    sizes = np.abs(_fit(rows, features)).max(axis=1)
    smallest_kept = max(_MIN_WEIGHT, np.sort(sizes)[-_MOST_WEIGHTS:][0])
    features = list(compress(features, sizes >= smallest_kept))
    table: dict[str, dict[str, dict[str, list[int]]]] = {EVERY_LABEL: {}, OTHER_LABELS: {}}
    thousandths = (_fit(rows, features) * 1000).round().astype(int).tolist()
    for (label, name, value), scores in zip(features, thousandths, strict=True):
        table.setdefault(label, {}).setdefault(name, {})[value] = scores
    return Weights(table)


def _rows(note: AnnotatedNote, rules: Rules, reader: Reader, weight: float) -> Iterator[_Row]:
    document = Document.of(note.text, note.as_result().entities, rules)
    for mention, (label, named) in zip(note.mentions, evidence(reader, document, form_marks(document)), strict=True):
        common = [(EVERY_LABEL, name, value) for name, value in named]
        assertion = cast(Assertion, mention.assertion or "present")
        for as_label, share in ((label, 1.0), (OTHER_LABELS, _OTHER_LABELS_WEIGHT)):
            # Each feature also has a weight for its label: "negative" denies a problem, but not a test.
            own = [(as_label, name, value) for name, value in named if not _is_bag(name)]
            yield _Row(common + own, assertion, weight * share * _ASSERTION_WEIGHTS[assertion])


def _fit(rows: Sequence[_Row], features: Sequence[Feature]) -> np.ndarray:
    """Returns shape (features, 3): each feature's weight for absent, possible and family, against present."""
    column_of = {feature: column for column, feature in enumerate(features)}
    by_row = [[column_of[feature] for feature in row.features if feature in column_of] for row in rows]
    columns = np.concatenate(by_row)
    scales = np.array([_BAG_SCALE if _is_bag(name) else 1.0 for _, name, _ in features])
    matrix = csr_matrix((scales[columns], columns, np.cumsum([0, *map(len, by_row)])), (len(rows), len(features)))
    matrix.sum_duplicates()
    machine = LinearSVC(C=_C, dual=True, tol=0.1, fit_intercept=False, random_state=0)
    machine.fit(matrix, [ASSERTIONS.index(row.assertion) for row in rows], [row.weight for row in rows])
    weights: np.ndarray = (machine.coef_[1:] - machine.coef_[0]).T * scales[:, None]
    return weights


def _is_bag(name: str) -> bool:
    return name.startswith("words ")
