"""The linear model that weighs an entity's evidence."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self, get_args

from notesieve.consumer.annotators.assertion.evidence import Evidence, Feature
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Assertion

ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion)
DEFAULT_WEIGHTS = Path(__file__).with_suffix(".json")
EVERY_LABEL = "*"
OTHER_LABELS = "?"  # those that the weights were not fitted on

# label -> a feature's name -> its value -> the thousandths that it adds to absent, possible and family, against present
Table = Mapping[str, Mapping[str, Mapping[str, Sequence[int]]]]

_FORMAT = 1


class Weights:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._by_label = {label: _by_feature(names) for label, names in table.items()}
        self._of_every_label = self._by_label.pop(EVERY_LABEL)
        self._of_other_labels = self._by_label[OTHER_LABELS]

    def decide(self, evidence: Evidence) -> Assertion:
        absent = possible = family = 0
        for weights in (self._of_every_label, self._by_label.get(evidence.label, self._of_other_labels)):
            for to_absent, to_possible, to_family in filter(None, map(weights.get, evidence.features)):
                absent += to_absent
                possible += to_possible
                family += to_family
        scores = (0, absent, possible, family)
        return ASSERTIONS[scores.index(max(scores))]

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != _FORMAT:
                raise ConfigError(f"the assertion weights {path} are of another format: fit them again")
            return cls(stored["weights"])
        except OSError as error:
            raise ConfigError(f"can't read the assertion weights {path}: {error.strerror}") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ConfigError(f"{path} is damaged, or holds no assertion weights: fit them again") from None

    def save(self, path: Path) -> None:
        stored = json.dumps({"format": _FORMAT, "weights": self._table}, sort_keys=True, separators=(",", ":"))
        path.write_text(stored.replace("]},", "]},\n") + "\n", encoding="utf-8")


def _by_feature(names: Mapping[str, Mapping[str, Sequence[int]]]) -> dict[Feature, tuple[int, int, int]]:
    return {
        (name, value): (int(absent), int(possible), int(family))
        for name, values in names.items()
        for value, (absent, possible, family) in values.items()
    }
