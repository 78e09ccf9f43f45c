"""A heavy-tailed Gaussian for each class, which holds up on texture that no stroke covered."""

from typing import NamedTuple, Self

import numpy as np

from napari_texseg.stages.block import Floats
from napari_texseg.stages.classifiers.batches import (
    BATCH,
    CELLS_PER_TASK,
    View,
    add_squares,
    batch_of,
    in_fours,
    load,
    multiply,
)
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.threads import kernel, spread

_FREEDOM = 8
_POOLED = 0.25  # the least part of a class's covariance that comes from all classes
_RIDGE = 0.004  # of each feature's variance


class Students(NamedTuple):
    """Student's t distributions."""

    centre: np.ndarray  # (f,) taken from the features first, to spare float32
    whiteners: Floats  # (k, 1 + f, 1 + f), triangular: the first column takes away the class's mean
    volumes: Floats  # (k, 1): half the logarithm of each determinant

    @classmethod
    def of(cls, moments: Moments, drift: np.ndarray) -> Self:
        """Fit features that may `drift` by this much more than the samples show."""
        own = moments.covariances
        means, known = moments.means, moments.counts > 0
        pooled = np.average(own, axis=0, weights=np.minimum(moments.counts, len(drift)))
        variances = np.diag(pooled) + means[known].var(axis=0)
        variances = np.maximum(variances, 1e-6 * variances.max() or 1.0)
        borrowed = np.maximum(_POOLED, len(drift) / (len(drift) + moments.counts))[:, None, None]
        spare = np.diag(_RIDGE * variances + drift**2)
        roots = np.linalg.cholesky((1 - borrowed) * own + borrowed * pooled + spare)
        centre, inverses = means[known].mean(axis=0), np.linalg.inv(roots)
        whiteners = np.concatenate([inverses @ (centre - means)[..., None], np.tril(inverses)], 2)
        whiteners = np.pad(whiteners, ((0, 0), (1, 0), (0, 0)))  # keeps the zeros in whole blocks
        volumes = np.log(roots.diagonal(axis1=1, axis2=2)).sum(axis=1, keepdims=True)
        return cls(centre, in_fours(whiteners), volumes.astype(np.float32))

    def surprise(self, features: Floats, view: View) -> Floats:
        """Negative log-likelihoods (k, n) of a view of features (f, n), up to one constant."""
        features, view = np.ascontiguousarray(features), view.then(1, -self.centre)
        costs = np.zeros((len(self.whiteners), features.shape[1]), np.float32)

        def work(start: int, stop: int) -> None:
            _distances(features, view, self.whiteners, costs, start, stop)
            part = costs[:, start:stop]
            part[:] = np.log(part + _FREEDOM) * self._power + self.volumes

        spread(work, features.shape[1], CELLS_PER_TASK)
        return costs

    @property
    def usual(self) -> Floats:
        """(k, 1): the `surprise` of a typical member of each class."""
        return self.volumes + np.float32(self._power * np.log(_FREEDOM + 0.8 * len(self.centre)))

    @property
    def _power(self) -> float:
        return (_FREEDOM + len(self.centre)) / 2


@kernel
def _distances(
    features: Floats, view: View, whiteners: Floats, out: Floats, start: int, stop: int
) -> None:
    batch = batch_of(whiteners.shape[2])
    white = batch_of(whiteners.shape[1])
    for first in range(start, stop, BATCH):
        last = min(first + BATCH, stop)
        load(features, view, first, last, batch[BATCH:])
        for k in range(len(whiteners)):
            multiply(whiteners[k], batch, white)
            add_squares(white, len(white) // BATCH, out[k, first:last])
