"""Holds the linker: a logistic regression for each attribute, over the features of a link."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Self

from notesieve.consumer.annotators.attributes.links import Link

WEIGHTS = Path(__file__).with_name("weights.json")
BIAS = ""
SCALE = 100  # weights are stored as whole hundredths of a logit


def model_of(link: Link) -> str:
    """Names the regression that judges a link. The two statuses share their features, so each needs its own."""
    return link.value if link.name == "status" else link.name


@dataclass(frozen=True)
class Weights:
    models: Mapping[str, Mapping[str, int]]  # each feature's weight, by model

    def logit(self, link: Link) -> float:
        weights = self.models[model_of(link)]
        return sum(map(weights.get, link.features, repeat(0)), weights[BIAS]) / SCALE

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(json.loads(path.read_bytes()))

    def save(self, path: Path) -> None:
        stored = json.dumps(self.models, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        path.write_text(stored + "\n", encoding="utf-8")
