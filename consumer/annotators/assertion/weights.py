"""The linear model that weighs an entity's evidence."""

import json
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path
from typing import get_args

from notesieve.consumer.annotators.assertion.evidence import BAGS, TEMPLATES, Evidence
from notesieve.shared.errors import ConfigError
from notesieve.shared.events import Assertion

ASSERTIONS: tuple[Assertion, ...] = get_args(Assertion)
EVERY_LABEL = "*"
OTHER_LABELS = "?"  # those that the weights were not fitted on

# label -> template -> value -> the thousandths that it adds to absent, possible and family, against present
Table = Mapping[str, Mapping[str, Mapping[str, Sequence[int]]]]

_FORMAT = 1
# The three scores lie side by side in one integer, so that a single `sum` adds them all: twice as fast as numpy here.
_BITS = 20
_MASK = (1 << _BITS) - 1
_ZERO = 1 << (_BITS - 1)  # added to each score, which keeps a negative one from borrowing from its neighbour
_ZEROS = repeat(0)


def _packed(absent: int, possible: int, family: int) -> int:
    return absent + (possible << _BITS) + (family << 2 * _BITS)


_START = _packed(_ZERO, _ZERO, _ZERO)


class Weights:
    def __init__(self, table: Table) -> None:
        self._table = table
        common = {name: _added({}, table[EVERY_LABEL].get(name, {})) for name in (*TEMPLATES, *BAGS)}
        self._bags = [common[name].get for name in BAGS]
        self._by_label = {
            label: [_added(common[name], own[name]) if name in own else common[name] for name in TEMPLATES]
            for label, own in table.items()
            if label != EVERY_LABEL
        }
        self._other_labels = self._by_label[OTHER_LABELS]

    def decide(self, evidence: Evidence) -> Assertion:
        label, values, (before, after, kinds) = evidence
        weigh_before, weigh_after, weigh_kind = self._bags
        total = (
            sum(map(dict.get, self._by_label.get(label, self._other_labels), values, _ZEROS), _START)
            + sum(map(weigh_before, before, _ZEROS))
            + sum(map(weigh_after, after, _ZEROS))
            + sum(map(weigh_kind, kinds, _ZEROS))
        )
        scores = (_ZERO, total & _MASK, total >> _BITS & _MASK, total >> 2 * _BITS)
        return ASSERTIONS[scores.index(max(scores))]

    @classmethod
    def load(cls, path: Path) -> "Weights":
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


def _added(packed: dict[str, int], more: Mapping[str, Sequence[int]]) -> dict[str, int]:
    return packed | {value: packed.get(value, 0) + _packed(*scores) for value, scores in more.items()}
