"""Lays out the probability density maps of one true and one false entity."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from notesieve.consumer.arrays import Bools, Ints
from notesieve.consumer.results import Entity
from notesieve.measures.matching import Fit

_FEATURE = re.compile(r"PDM_(?P<tag>\w)-tag_(?P<measure>[^_]+)_bkt_(?P<low>[\d.]+)-[\d.]+")
# Shading is by logarithm: the pull on nearby words shows in values as small as a millionth.
_DECADES = {"WProb": (-7, 0), "WCount": (-2, 1.3)}


@dataclass(frozen=True)
class DensityCell:
    feature: str
    bin_start: str
    value: float
    shade: float  # from 0 to 1


@dataclass(frozen=True)
class DensityExample:
    right: bool
    label: str
    ner_score: float
    probability: float
    verdict: str
    maps: dict[str, dict[str, list[DensityCell]]]  # by measure, then by tag


def density_examples(entities: Sequence[Entity], fit: Ints, feature_names: Sequence[str]) -> list[DensityExample]:
    """Returns the mistake that the NER was surest of, after its surest right prediction of that type.

    A mistake that overlaps no mention is preferred: one with a wrong edge has the surroundings of a true entity.
    """
    right: Bools = fit == Fit.RIGHT
    true, false = right.nonzero()[0].tolist(), (~right).nonzero()[0].tolist()
    mistake = max(false, key=lambda at: (fit[at] == Fit.SPURIOUS, entities[at].ner_score), default=None)
    label = None if mistake is None else entities[mistake].label
    match = max(true, key=lambda at: (entities[at].label == label, entities[at].ner_score), default=None)
    return [_example(entities[at], bool(right[at]), feature_names) for at in (match, mistake) if at is not None]


def _example(entity: Entity, right: bool, feature_names: Sequence[str]) -> DensityExample:
    maps: dict[str, dict[str, list[DensityCell]]] = {}
    for name, value in zip(feature_names, entity.features.tolist(), strict=True):
        if parts := _FEATURE.fullmatch(name):
            least, most = _DECADES[parts["measure"]]
            shade = min(1, (math.log10(max(value, 10**least)) - least) / (most - least))
            cell = DensityCell(name, parts["low"], value, round(shade, 2))
            maps.setdefault(parts["measure"], {}).setdefault(parts["tag"], []).append(cell)
    return DensityExample(right, entity.label, entity.ner_score, entity.probability, entity.verdict, maps)
