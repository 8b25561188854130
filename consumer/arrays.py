"""Holds array types, and helpers for ragged data.

Rows of different lengths lie end to end in one flat array. Row `i` is `flat[bounds[i]:bounds[i + 1]]`.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Floats = NDArray[np.floating]


def bounds_of(lengths: Sequence[int] | Ints) -> Ints:
    bounds = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.cumsum(lengths, out=bounds[1:])
    return bounds


def row_of(bounds: Ints) -> Ints:
    """Returns the row that each flat position belongs to."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Returns every `range(start, stop)` end to end, and their bounds."""
    lengths = stops - starts
    bounds = bounds_of(lengths)
    return np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], lengths), bounds


def reduce_rows(operation: np.ufunc, values: np.ndarray, bounds: Ints, empty: float = 0.0) -> Floats:
    """Reduces each row along the last axis. A row's result never depends on the other rows, not even in rounding."""
    filled = np.diff(bounds) > 0
    reduced = np.full((*values.shape[:-1], len(filled)), empty, dtype=np.float64)
    if filled.any():
        reduced[..., filled] = operation.reduceat(values, bounds[:-1][filled], axis=-1)
    return reduced


def mean_of_rows(values: np.ndarray, bounds: Ints) -> Floats:
    mean: Floats = reduce_rows(np.add, values, bounds) / np.maximum(np.diff(bounds), 1)
    return mean
