"""Tells whether the same string was read the same way elsewhere in its note."""

from collections.abc import Sequence

import numpy as np

from notesieve.consumer.arrays import Floats, Ints
from notesieve.consumer.noise.surroundings import Columns


def note_agreement(note: Ints, label: Ints, strings: Sequence[str], joint: Floats) -> Columns:
    numbers: dict[tuple[int, str], int] = {}
    keys = zip(note.tolist(), map(str.lower, strings), strict=True)
    string = np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.int64)
    _, reading = np.unique(string * (label.max(initial=0) + 1) + label, return_inverse=True)
    alike = np.bincount(reading)[reading].astype(np.float64)
    return {
        "Note_same_type_count": alike - 1,
        "Note_other_type_count": np.bincount(string)[string] - alike,
        "Note_mean_joint_prob": np.bincount(reading, joint)[reading] / alike,
    }
