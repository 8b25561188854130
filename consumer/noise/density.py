"""Works out probability density maps (Jiwani, Jeengar and Dhaka, arXiv 2603.00022).

Around a true entity, related words get small B and I probabilities; around a look-alike they don't. The maps are
histograms of the other tokens' probabilities, weighted by a Gaussian of their distance from the entity's first token.
"""

import numpy as np
from pydantic import BaseModel, Field

from notesieve.consumer.arrays import Ints, row_of
from notesieve.consumer.noise.surroundings import CLASSES, Columns, Surroundings


class DensitySettings(BaseModel, frozen=True, extra="forbid"):
    bins: int = Field(default=10, ge=2, le=100)
    probability_radius: float = Field(default=1.0, gt=0)  # R of the WProb map; 1 reproduces the paper's example
    count_radius: float = Field(default=8.0, gt=0)  # R of the WCount map


def density_maps(around: Surroundings, first: Ints, settings: DensitySettings) -> Columns:
    """WProb adds `weight * probability / tokens` to a token's bin. WCount adds the weight alone."""
    bins, lengths, row = settings.bins, np.diff(around.bounds), row_of(around.bounds)
    distance = np.abs(np.arange(len(row)) - (first + around.shift)[row])
    steps = np.arange(lengths.max(initial=0))

    def weights(radius: float) -> np.ndarray:
        return np.where(steps > 0, np.exp(-(steps**2) / (2 * radius**2)), 0)[distance]

    near, wide = weights(settings.probability_radius) / lengths[row], weights(settings.count_radius)
    edges = [round(index / bins, 3) for index in range(bins + 1)]
    columns: Columns = {}
    for name, probability in zip(CLASSES, around.classes, strict=True):
        cell = np.minimum((probability * bins).astype(np.int64), bins - 1) * len(first) + row
        for measure, weight in (("WProb", near * probability), ("WCount", wide)):
            sums = np.bincount(cell, weight, bins * len(first)).astype(np.float64, copy=False)
            for index, column in enumerate(sums.reshape(bins, len(first))):
                columns[f"PDM_{name}-tag_{measure}_bkt_{edges[index]}-{edges[index + 1]}"] = column
    return columns
