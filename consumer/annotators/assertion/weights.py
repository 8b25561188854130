"""Holds the linear model that weighs an entity's evidence."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice, repeat
from pathlib import Path
from typing import Self, get_args

import numpy as np

from notesieve.consumer.annotators.assertion.evidence import Evidence, Feature
from notesieve.consumer.arrays import bounds_of
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Assertion

ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion)
DEFAULT_WEIGHTS = Path(__file__).with_suffix(".json")
EVERY_LABEL = "*"
OTHER_LABELS = "?"  # those that the weights were not fitted on

# label -> a feature's name -> its value -> the thousandths that it adds to absent, possible and family, against present
Table = Mapping[str, Mapping[str, Mapping[str, Sequence[int]]]]

_FORMAT = 1
_AT_ONCE = 4096  # entities, which bounds the memory that one very long note takes
_UNKNOWN = 0  # the row of every feature that has no weight


class Weights:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._column_of = {label: column for column, label in enumerate(table)}
        self._of_other_labels = self._column_of[OTHER_LABELS]
        stored = [
            ((name, value), self._column_of[label], scores)
            for label, names in table.items()
            for name, values in names.items()
            for value, scores in values.items()
        ]
        features = dict.fromkeys(feature for feature, _, _ in stored)
        self._row_of: dict[Feature, int] = {feature: row for row, feature in enumerate(features, _UNKNOWN + 1)}
        # Shape (labels, features, assertions). Present always scores zero.
        self._scores = np.zeros((len(table), len(features) + 1, len(ASSERTIONS)), np.int32)
        for feature, column, (absent, possible, family) in stored:
            self._scores[column, self._row_of[feature]] = (0, absent, possible, family)
        self._scores += self._scores[[self._column_of.pop(EVERY_LABEL)]]

    def decide(self, of_note: Iterable[Evidence]) -> list[Assertion]:
        """Returns, for each entity, the assertion to which its features add the most."""
        rest = iter(of_note)
        assertions: list[Assertion] = []
        while decided := self._decide(islice(rest, _AT_ONCE)):
            assertions += decided
        return assertions

    def _decide(self, some: Iterable[Evidence]) -> list[Assertion]:
        rows: list[int] = []
        columns, counts = [], []
        for label, features in some:
            rows += map(self._row_of.get, features, repeat(_UNKNOWN))
            columns.append(self._column_of.get(label, self._of_other_labels))
            counts.append(len(features))
        if not rows:
            return []
        cells = np.fromiter(rows, np.intp, len(rows)) + np.repeat(columns, counts) * self._scores.shape[1]
        totals = np.add.reduceat(self._scores.reshape(-1, len(ASSERTIONS)).take(cells, axis=0), bounds_of(counts)[:-1])
        return [ASSERTIONS[best] for best in totals.argmax(axis=1).tolist()]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != _FORMAT:
                raise ConfigError(f"the assertion weights {path} are of another format: fit them again")
            return cls(stored["weights"])
        except OSError as error:
            raise ConfigError(f"can't read the assertion weights {path}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError):
            raise ConfigError(f"{path} is damaged, or holds no assertion weights: fit them again") from None

    def save(self, path: Path) -> None:
        stored = json.dumps({"format": _FORMAT, "weights": self._table}, sort_keys=True, separators=(",", ":"))
        path.write_text(stored.replace("]},", "]},\n") + "\n", encoding="utf-8")
