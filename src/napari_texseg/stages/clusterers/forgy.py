"""Forgy's k-means from Ball-Hall seeds (Hsiao 1987, chapter 5)."""

from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Bytes, expand
from napari_texseg.stages.clusterers.base import Clusterer
from napari_texseg.stages.clusterers.kmeans import kmeans, standardised
from napari_texseg.stages.survey import Survey


class Forgy(Clusterer, frozen=True):
    """k-means on a sparse grid of standardised features."""

    kind: Literal["forgy"] = "forgy"
    step: int = Field(4, ge=1, le=64, description="Every how many rows and columns to sample.")

    def cluster(self, image: Block, features: Block, count: int | None, survey: Survey) -> Bytes:
        grid = (slice(None, None, self.step),) * 3
        sampled = np.zeros(features.shape, bool)
        sampled[grid] = features.valid[grid]
        points = standardised(features.data[:, sampled])
        labels = np.zeros(features.shape, np.uint8)
        labels[sampled] = 1 + kmeans(points, ball_hall_seeds(points, count or 2)).labels
        return expand(labels, features.cell, image.shape)


def ball_hall_seeds(points: np.ndarray, count: int) -> np.ndarray:
    """The mean of points (f, n), then each one that lies a standard deviation from all seeds."""
    seeds = [points.mean(axis=1)]
    nearest = np.square(points.T - seeds[0]).sum(axis=1)
    variance = nearest.mean()
    while len(seeds) < count and nearest.max() > 0:
        far = nearest >= variance
        # The rule can run out of points, and the farthest one then stands in.
        seeds.append(points[:, far.argmax() if far.any() else nearest.argmax()])
        nearest = np.minimum(nearest, np.square(points.T - seeds[-1]).sum(axis=1))
    return np.array(seeds)
