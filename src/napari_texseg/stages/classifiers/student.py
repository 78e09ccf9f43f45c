"""A heavy-tailed Gaussian for each class, which holds up on texture that no stroke covered."""

from typing import NamedTuple, Self

import numpy as np

from napari_texseg.stages.block import Floats
from napari_texseg.stages.gaussian import Moments, mahalanobis

_FREEDOM = 8
_POOLED = 0.25  # the least part of a class's covariance that comes from all classes
_RIDGE = 0.004  # of each feature's variance


class Students(NamedTuple):
    """Student's t distributions."""

    means: np.ndarray
    covariances: np.ndarray

    @classmethod
    def of(cls, moments: Moments, planes: np.ndarray, drift: np.ndarray) -> Self:
        """Fit some planes, whose values may `drift` by this much more than the samples show."""
        own = moments.covariances[:, planes[:, None], planes]
        means, known = moments.means[:, planes], moments.counts > 0
        pooled = np.average(own, axis=0, weights=np.minimum(moments.counts, len(planes)))
        variances = np.diag(pooled) + means[known].var(axis=0)
        variances = np.maximum(variances, 1e-6 * variances.max() or 1.0)
        borrowed = np.maximum(_POOLED, len(planes) / (len(planes) + moments.counts))[:, None, None]
        spare = np.diag(_RIDGE * variances + drift**2)
        return cls(means, (1 - borrowed) * own + borrowed * pooled + spare)

    def surprise(self, features: Floats) -> Floats:
        """Negative log-likelihoods (k, n) of features (f, n), up to one constant."""
        costs = mahalanobis(features, self.means, self.covariances)
        costs += _FREEDOM
        np.log(costs, out=costs)
        costs *= (_FREEDOM + len(features)) / 2
        costs += self._volumes.astype(np.float32)[:, None]
        return costs

    @property
    def usual(self) -> np.ndarray:
        """The `surprise` of a typical member of each class."""
        freedom = _FREEDOM + self.means.shape[1]
        return np.asarray(
            self._volumes + freedom / 2 * np.log(_FREEDOM + 0.8 * self.means.shape[1])
        )

    @property
    def _volumes(self) -> np.ndarray:
        return np.asarray(np.linalg.slogdet(self.covariances).logabsdet / 2)
