"""Gaussian statistics of classes. They add up across strokes, tiles and images."""

from typing import Self

import numpy as np
import pydantic

from napari_texseg.stages.block import Floats
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.filters import weighted_sum
from napari_texseg.stages.settings import Numbers, Settings
from napari_texseg.stages.threads import kernel, spread

_BATCH = 512  # pixels whose features fit in the first-level cache


class Moments(Settings, frozen=True):
    """Each class's count, mean and scatter (the sum of outer products about that mean)."""

    ids: tuple[int, ...]
    counts: Numbers
    means: Numbers
    scatters: Numbers

    @pydantic.model_validator(mode="after")
    def _check_shapes(self) -> Self:
        k, f = len(self.ids), self.means.shape[-1] if self.means.ndim else 0
        if (self.counts.shape, self.means.shape, self.scatters.shape) != ((k,), (k, f), (k, f, f)):
            raise ValueError("the class statistics have shapes that do not agree")
        if (self.counts < 0).any():
            raise ValueError("a class has a negative count")
        return self

    @classmethod
    def of(cls, samples: Samples) -> Self:
        k, f = len(samples.ids), samples.values.shape[1]
        counts, means, scatters = np.zeros(k), np.zeros((k, f)), np.zeros((k, f, f))
        for index in np.flatnonzero(np.bincount(samples.classes)):
            rows = np.flatnonzero(samples.classes == index)
            together = rows[-1] - rows[0] < len(rows)  # as they are for one image
            own = slice(rows[0], rows[-1] + 1) if together else rows
            values = samples.values[own].astype(float)
            counts[index], means[index] = len(values), np.ones(len(values)) @ values / len(values)
            values -= means[index]
            scatters[index] = values.T @ values
        return cls(ids=samples.ids, counts=counts, means=means, scatters=scatters)

    def __add__(self, other: Self) -> Self:
        ids = sorted({*self.ids, *other.ids})
        k, f = len(ids), self.means.shape[1]
        counts, means, scatters = np.zeros(k), np.zeros((k, f)), np.zeros((k, f, f))
        for part in (self, other):
            rows = np.searchsorted(ids, part.ids)
            weight = part.counts / np.maximum(counts[rows] + part.counts, 1)
            shift = part.means - means[rows]
            between = np.einsum("k,ki,kj->kij", counts[rows] * weight, shift, shift)
            scatters[rows] += part.scatters + between
            means[rows] += weight[:, None] * shift
            counts[rows] += part.counts
        return type(self)(ids=tuple(ids), counts=counts, means=means, scatters=scatters)

    def only(self, features: np.ndarray) -> Self:
        scatters = self.scatters[:, features[:, None], features]
        return self.but(means=self.means[:, features], scatters=scatters)

    @property
    def covariances(self) -> np.ndarray:
        """Each class's unbiased covariance."""
        return np.asarray(self.scatters / np.maximum(self.counts - 1, 1)[:, None, None])

    @property
    def within(self) -> np.ndarray:
        """The pooled covariance about the classes' own means."""
        return np.asarray(self.scatters.sum(axis=0) / max(self.counts.sum() - len(self.ids), 1))

    @property
    def between(self) -> np.ndarray:
        """The covariance of the class means, weighted by count."""
        shares = self.counts / self.counts.sum()
        shifts = self.means - shares @ self.means
        return np.asarray((shifts.T * shares) @ shifts)

    @property
    def variances(self) -> np.ndarray:
        """Each feature's variance over all classes; a positive stand-in for a constant feature."""
        variances = np.diag(self.within + self.between)
        return np.maximum(variances, 1e-10 * variances.max() or 1.0)


def mahalanobis(features: Floats, means: np.ndarray, covariances: np.ndarray) -> Floats:
    """Squared distances, (k, ...), from features (f, ...) to each of k Gaussians."""
    whiteners = np.linalg.inv(np.linalg.cholesky(covariances)).astype(np.float32, order="C")
    centres = means.astype(np.float32, order="C")
    flat = np.ascontiguousarray(features).reshape(len(features), -1)
    out = np.empty((len(means), flat.shape[1]), np.float32)
    spread(lambda a, b: _distances(flat, centres, whiteners, out, a, b), flat.shape[1], 1 << 15)
    return out.reshape(len(means), *features.shape[1:])


@kernel
def _distances(
    features: Floats, centres: Floats, whiteners: Floats, out: Floats, start: int, stop: int
) -> None:
    centred, white = np.zeros((len(features), _BATCH), np.float32), np.empty(_BATCH, np.float32)
    flat, rows = centred.ravel(), np.arange(len(features)) * _BATCH
    for offset in range(start, stop, _BATCH):
        first, size = np.uintp(offset), np.uintp(min(_BATCH, stop - offset))
        for k in range(len(centres)):
            for i in range(len(features)):
                centre = centres[k, i]
                for x in range(size):
                    centred[i, x] = features[i, first + x] - centre
                weighted_sum(flat, 0, rows[: i + 1], whiteners[k, i], white)
                for x in range(size):
                    square = white[x] * white[x]
                    out[k, first + x] = out[k, first + x] + square if i else square
