"""What an evaluation observed: the NER's predictions for a corpus, and what each filter made of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from notesieve.consumer.arrays import Bools, Floats
from notesieve.consumer.bundle import Bundle
from notesieve.consumer.results import Entity
from notesieve.corpora.notes import AnnotatedNote


@dataclass(frozen=True)
class FilterRun:
    """Every array has one element for each prediction, note after note."""

    name: str  # threshold, temperature, mc_dropout, paper_tree or notesieve
    probability: Floats  # the filter's own chance that the prediction is right; it also ranks them for the curve
    weak: Mapping[float, Bools]  # by budget, at cuts that were fixed on the calibration notes


@dataclass(frozen=True)
class Trial:
    bundle: Bundle
    backend: str
    notes: Sequence[AnnotatedNote]
    predictions: Sequence[Sequence[Entity]]  # by note, as served, each with its path
    filters: Sequence[FilterRun]  # the baselines, then notesieve's; each has every budget, the bundle's own included
    warnings: Sequence[str] = ()
