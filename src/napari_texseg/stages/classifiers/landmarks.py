"""Kernel ridge regression on a few of the samples: it suits classes with several looks."""

from typing import Self

import numpy as np
import pydantic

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
from napari_texseg.stages.settings import Numbers, Settings
from napari_texseg.stages.threads import kernel, spread

_LANDMARKS = 96
_LEAST_PER_CLASS = 4
_RIDGE = 1e-3


class Landmarks(Settings, frozen=True):
    """Each class's score is a weighted sum of likenesses, 1 / (1 + distance²), to the points."""

    points: Numbers  # (m, f)
    classes: tuple[pydantic.NonNegativeInt, ...]  # the index of each point's class
    scale: Numbers  # (f,) multiplies the features before distances are taken
    weights: Numbers  # (k, m)

    @pydantic.model_validator(mode="after")
    def _check_shapes(self) -> Self:
        m, k = len(self.classes), max(self.classes, default=0) + 1
        if (self.points.shape, self.weights.shape) != ((m, self.scale.size), (k, m)):
            raise ValueError("the landmarks have shapes that do not agree")
        return self

    @classmethod
    def fit(cls, values: np.ndarray, classes: np.ndarray, masses: np.ndarray) -> Self:
        """Regress class membership on samples (n, f). Every class counts the same in all."""
        members = classes == np.arange(classes.max() + 1)[:, None]
        masses = masses / (members @ masses)[classes] / len(members)
        variances = masses @ (values - masses @ values) ** 2
        scale = (len(variances) * np.maximum(variances, 1e-6 * variances.max() or 1.0)) ** -0.5
        count = max(_LANDMARKS // len(members), _LEAST_PER_CLASS)
        chosen = np.concatenate([_evenly(np.flatnonzero(own), masses, count) for own in members])
        each, whole = np.eye(len(chosen)), View.of(np.arange(len(scale)))
        likeness = _likeness(values[chosen], scale, each, values.T, whole).astype(np.float64)
        weighted = likeness * np.sqrt(masses)
        penalty = _RIDGE * likeness[:, chosen] + 1e-6 * each
        targets = likeness @ ((members - 1 / len(members)) * masses).T
        weights = np.linalg.solve(weighted @ weighted.T + penalty, targets).T
        return cls(
            points=values[chosen], classes=classes[chosen].tolist(), scale=scale, weights=weights
        )

    def scores(self, features: Floats, view: View) -> Floats:
        """(k, n) for a view of features (f, n): higher by about 1 for the class they belong to."""
        return _likeness(self.points, self.scale, self.weights, features, view)


def _evenly(rows: np.ndarray, masses: np.ndarray, count: int) -> np.ndarray:
    """Rows at equal steps of their cumulative mass."""
    if not len(rows):
        return rows
    total = np.cumsum(masses[rows])
    return np.unique(rows[np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])])


def _likeness(
    points: np.ndarray, scale: np.ndarray, weights: np.ndarray, features: Floats, view: View
) -> Floats:
    """Weighted sums of each cell's likeness to the points."""
    centre = points.mean(axis=0)
    points, view = (points - centre) * scale, view.then(scale, -centre * scale)
    # Times a cell's squared length, 1 and its features, these give 1 + distance².
    terms = in_fours(np.c_[np.ones(len(points)), 1 + (points**2).sum(axis=1), -2 * points])
    out = np.empty((len(weights), features.shape[1]), np.float32)
    features, weights = np.ascontiguousarray(features, np.float32), in_fours(weights)
    spread(
        lambda a, b: _sum_likeness(features, view, terms, weights, out, a, b),
        features.shape[1],
        CELLS_PER_TASK,
    )
    return out


@kernel
def _sum_likeness(
    features: Floats, view: View, terms: Floats, weights: Floats, out: Floats, start: int, stop: int
) -> None:
    batch = batch_of(terms.shape[1])
    likeness = batch_of(len(terms))
    sums = batch_of(len(weights))
    lengths, values, one = batch[:BATCH], batch[2 * BATCH :], np.float32(1)
    for first in range(start, stop, BATCH):
        last = min(first + BATCH, stop)
        load(features, view, first, last, values)
        lengths[:] = 0
        add_squares(values, len(view.planes), lengths)
        multiply(terms, batch, likeness)
        for x in range(len(likeness)):
            likeness[x] = one / max(likeness[x], one)
        multiply(weights, likeness, sums)
        for k in range(len(out)):
            scores, found = out[k, first:last], sums[k * BATCH :]
            for x in range(len(scores)):
                scores[x] = found[x]
