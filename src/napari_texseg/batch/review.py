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
# Remoteness is 1 under the strokes, and about 1.5 in the rest of a training image.
_USUAL = 2.0
_UNLIKE = 6.0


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
    remoteness = _remoteness(values, job.model.learned.moments)
    familiar = _USUAL / np.maximum(remoteness, _USUAL)
    return Review(float(1 - np.mean(sure * familiar)), bool(np.median(remoteness) > _UNLIKE))


def _remoteness(values: Floats, moments: Moments) -> np.ndarray:
    """The squared distance to the nearest class, over that of a typical painted cell."""
    spreads = (moments.covariances + moments.within) / 2 + _RIDGE * np.diag(moments.variances)
    typical = np.trace(np.linalg.solve(spreads, moments.covariances), axis1=1, axis2=2).mean()
    return np.asarray(mahalanobis(values, moments.means, spreads).min(axis=0) / max(typical, 1))
