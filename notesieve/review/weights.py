"""Weights that make a sample of entities stand for the stream that it was drawn from."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.measures.samples import Samples
from notesieve.review.cases import Case
from notesieve.shared.stream_events import FeedbackEvent


def sampling_weights(cases: Sequence[Case]) -> Floats:
    """How many published entities each stands for."""
    return np.array([1 / case.sampling_rate for case in cases], dtype=float)


def reviewed_samples(
    cases: Sequence[Case], answers: Mapping[str, FeedbackEvent], labels: Sequence[str]
) -> tuple[list[Case], Samples]:
    """The cases that have an answer, and the same as rows without features.

    Reviewers may favour a feed, and another tool a verdict. So the reviews of each feed and verdict stand for all of
    its sample, and those of each verdict for its feeds that have no reviews as well.
    """
    rows = np.array([case.id in answers for case in cases], dtype=bool)
    sampled = sampling_weights(cases)
    weight = sampled[rows]
    for stratum in (
        _numbered((case.bundle, case.verdict, case.feed) for case in cases),
        _numbered((case.bundle, case.verdict) for case in cases),
    ):
        weight *= np.bincount(stratum, sampled)[stratum[rows]] / np.bincount(stratum[rows], weight)[stratum[rows]]
    reviewed = [case for case in cases if case.id in answers]
    return reviewed, Samples(
        features=np.empty((len(reviewed), 0)),
        label=np.array([labels.index(case.label) for case in reviewed], dtype=np.int64),
        note=_numbered(case.note for case in reviewed),
        right=np.array([answers[case.id].answer == "right" for case in reviewed], dtype=bool),
        weight=weight,
    )


def _numbered(keys: Iterable[Hashable]) -> Ints:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
