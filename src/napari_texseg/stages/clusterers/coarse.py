"""The coarse stage of Schwartz and Pedrini (2006, section 3)."""

from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Bytes, Floats, Triple, expand, triple
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.clusterers.forgy import Forgy, best_count, sparse_grid
from napari_texseg.stages.clusterers.kmeans import Partition, kmeans, standardised
from napari_texseg.stages.sampling import scattered
from napari_texseg.stages.survey import Survey
from napari_texseg.stages.threads import each


class Coarse(Clusterer, frozen=True):
    """k-means on overlapping windows. It labels only the pixels whose windows all agree."""

    kind: Literal["coarse"] = "coarse"
    window: int = Field(
        8, ge=1, le=255, description="Width of the windows, in pixels. Match it to the features'."
    )
    step: int = Field(
        2, ge=1, le=255, description="Pixels between windows. Less overlap labels more pixels."
    )
    runs: int = Field(10, ge=1, le=100, description="How many random starts to take the best of.")
    sample: int = Field(
        16_384,
        ge=256,
        le=2**24,
        description="The most windows that the starts are tried on. The best goes on with all.",
    )
    seed: int = Field(0, ge=0, le=2**31 - 1, description="Fixes the random starts.")

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        centres, sampled = np.zeros(features.shape, np.uint8), sparse_grid(features, self.step)
        if sampled.any():
            count = count or best_count(
                survey.learn("class count", lambda: Forgy().curve(features))
            )
            points = standardised(features.data[:, sampled])
            centres[sampled] = 1 + self.partition(points, count).labels
        window = np.maximum(np.floor_divide(features.spacing.window(self.window), features.cell), 1)
        return expand(
            unanimous(centres, triple(window)) * features.valid, features.cell, image.shape
        )

    def partition(self, points: Floats, count: int) -> Partition:
        """The k-means run of least squared distance, for points (f, n)."""
        few = np.ascontiguousarray(points[:, scattered(points.shape[1], self.sample)])
        random, size = np.random.default_rng(self.seed), few.shape[1]
        starts = [random.choice(size, min(count, size), replace=False) for _ in range(self.runs)]
        runs = each(lambda start: kmeans(few, few[:, start].T), starts)
        best = min(runs, key=lambda run: run.inertia)
        return best if size == points.shape[1] else kmeans(points, best.centres)


def unanimous(centres: Bytes, window: Triple) -> Bytes:
    """The label of all the windows that cover a cell, or 0. `centres` is 0 where none lies."""
    highest = _highest_over(centres, window)
    lowest = -_highest_over(-centres, window)  # negation wraps round, and leaves 0 the least
    return np.asarray(highest * (highest == lowest))


def _highest_over(centres: Bytes, window: Triple) -> Bytes:
    """A maximum filter by doubling, which on bytes is many times quicker than SciPy's."""
    values = np.pad(centres, [((size - 1) // 2, size // 2) for size in window])
    for axis, size in enumerate(window):
        values, covered = values.swapaxes(0, axis), 1
        while shift := min(covered, size - covered):
            values, covered = np.maximum(values[:-shift], values[shift:]), covered + shift
        values = values.swapaxes(0, axis)
    return values
