"""Forgy's k-means from Ball-Hall seeds, and Coleman and Andrews' count (Hsiao 1987, chapter 5)."""

from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Bytes, Floats, Mask, expand
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.clusterers.kmeans import kmeans, standardised
from napari_texseg.stages.sampling import scattered
from napari_texseg.stages.survey import Survey
from napari_texseg.stages.threads import each

_CURVE_POINTS = 2**14


class Forgy(Clusterer, frozen=True):
    """k-means on a sparse grid of standardised features."""

    kind: Literal["forgy"] = "forgy"
    step: int = Field(4, ge=1, le=64, description="Every how many rows and columns to sample.")
    separation: float = Field(
        1.0, gt=0, le=10, description="The least distance between seeds, in standard deviations."
    )
    tolerance: float = Field(
        1e-6, gt=0, le=1, description="It stops once no centre moves farther than this."
    )
    most: int = Field(
        16, ge=2, le=255, description="The most classes to try, when their number is not given."
    )

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        labels, sampled = np.zeros(features.shape, np.uint8), sparse_grid(features, self.step)
        if sampled.any():
            points = standardised(features.data[:, sampled])
            count = count or best_count(survey.learn("class count", lambda: self._curve(points)))
            labels[sampled] = 1 + self._partition(points, count)
        return expand(labels, features.cell, image.shape)

    def curve(self, features: Block) -> dict[int, float]:
        """Coleman and Andrews' beta for each number of classes. Its peak is the count in use."""
        sampled = sparse_grid(features, self.step)
        return self._curve(standardised(features.data[:, sampled])) if sampled.any() else {}

    def _curve(self, points: Floats) -> dict[int, float]:
        points, counts = (
            points[:, scattered(points.shape[1], _CURVE_POINTS)],
            range(2, self.most + 1),
        )
        betas = each(lambda count: beta(points, self._partition(points, count)), counts)
        return dict(zip(counts, betas, strict=True))

    def _partition(self, points: Floats, count: int) -> Bytes:
        return kmeans(
            points, ball_hall_seeds(points, count, self.separation), self.tolerance
        ).labels


def best_count(curve: dict[int, float]) -> int:
    return max(curve, key=curve.__getitem__)


def sparse_grid(features: Block, step: int) -> Mask:
    """The valid cells about `step` pixels apart, or all valid cells if few of those are."""
    strides = np.maximum(np.floor_divide(features.spacing.pixels(step), features.cell), 1)
    grid = tuple(slice(None, None, stride) for stride in strides)
    sampled = np.zeros(features.shape, bool)
    sampled[grid] = features.valid[grid]
    missed = 4 * np.count_nonzero(sampled) * strides.prod() < np.count_nonzero(features.valid)
    return features.valid if missed else sampled


def ball_hall_seeds(points: Floats, count: int, separation: float = 1.0) -> np.ndarray:
    """The mean of points (f, n), then each one that lies so many deviations from all seeds."""
    seeds = [points.mean(axis=1)]
    nearest = np.square(points - seeds[0][:, None]).sum(axis=0)
    least = separation**2 * nearest.mean()
    while len(seeds) < count and nearest.max() > 0:
        far = nearest >= least
        # The rule can run out of points, and the farthest one then stands in.
        seeds.append(points[:, far.argmax() if far.any() else nearest.argmax()])
        nearest = np.minimum(nearest, np.square(points - seeds[-1][:, None]).sum(axis=0))
    return np.array(seeds)


def beta(points: Floats, labels: Bytes) -> float:
    """The trace of the scatter between clusters times that within them (equations 5.5 to 5.9)."""
    clusters = [points[:, labels == label] for label in np.unique(labels)]
    centre = points.mean(axis=1, dtype=np.float64)
    between = np.mean([np.square(part.mean(axis=1) - centre).sum() for part in clusters])
    return float(between * np.mean([part.var(axis=1).sum() for part in clusters]))
