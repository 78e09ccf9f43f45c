"""How far a result can be trusted, judged on the image's fixed sample."""

from typing import NamedTuple

import numpy as np

from napari_texseg.pipeline.job import Job, features_of
from napari_texseg.stages.block import Floats
from napari_texseg.stages.gaussian import Moments, mahalanobis
from napari_texseg.stages.probabilities import softmin
from napari_texseg.stages.survey import Survey

_CELLS = 2**14
_RIDGE = 0.02
_RIDGE_FOR_FEW = 0.5  # a few short strokes understate how much a class varies
# Remoteness is 1 under the strokes, and about 1.5 in the rest of a training image.
_USUAL = 2.0
# The drift is about 0.1 in images like the training images, and over 1 in other specimens.
_UNLIKE = 0.8


class Review(NamedTuple):
    doubt: float | None = None
    unlike: bool = False


def review(job: Job) -> Review:
    """Doubt is high where the classes are hard to tell apart, or the texture is none of them.

    It is taken before the spatial step, which is sure of itself even where it is wrong.
    """
    features = features_of(job.model, job.patch(job.tiling.sample()))
    cells = np.flatnonzero(features.valid)
    if not len(cells):
        return Review()
    cells = cells[:: len(cells) // _CELLS + 1]
    costs = job.model.learned.costs(features, Survey())
    sure = softmin(costs.reshape(len(costs), -1)[:, cells]).max(axis=0)
    values = features.data.reshape(len(features.data), -1)[:, cells]
    remoteness, drift = _distances(values, job.model.learned.moments)
    familiar = _USUAL / np.maximum(remoteness, _USUAL)
    return Review(float(1 - np.mean(sure * familiar)), drift > _UNLIKE)


def _distances(values: Floats, moments: Moments) -> tuple[np.ndarray, float]:
    """How far each cell is from its nearest class, and the mean of a class's cells on average.

    Both are squared distances, over that of a typical painted cell.
    """
    ridge = _RIDGE + _RIDGE_FOR_FEW * len(values) / moments.counts.sum()
    spreads = (moments.covariances + moments.within) / 2 + ridge * np.diag(moments.variances)
    typical = np.trace(np.linalg.solve(spreads, moments.covariances), axis1=1, axis2=2).mean()
    distances = mahalanobis(values, moments.means, spreads)
    nearest, drift = distances.argmin(axis=0), 0.0
    for index in np.unique(nearest):
        shift = values[:, nearest == index].mean(axis=1) - moments.means[index]
        drift += np.mean(nearest == index) * shift @ np.linalg.solve(spreads[index], shift)
    return distances.min(axis=0) / max(typical, 1), float(drift / max(typical, 1))
