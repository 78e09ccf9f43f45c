"""Kernel ridge regression on a few of the samples: it suits classes with several looks."""

from typing import Self

import numpy as np
import pydantic

from napari_texseg.stages.block import Floats
from napari_texseg.stages.settings import Numbers, Settings

_LANDMARKS = 96
_LEAST_PER_CLASS = 4
_RIDGE = 1e-3
_BATCH = 2048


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
        likeness = _likeness(values[chosen], scale, values.T).astype(np.float64)
        weighted = likeness * masses
        penalty = _RIDGE * likeness[:, chosen] + 1e-6 * np.eye(len(chosen))
        targets = weighted @ (members.T - 1 / len(members))
        weights = np.linalg.solve(weighted @ likeness.T + penalty, targets).T
        return cls(
            points=values[chosen], classes=classes[chosen].tolist(), scale=scale, weights=weights
        )

    def scores(self, features: Floats) -> Floats:
        """(k, n) for features (f, n): higher by about 1 for the class that they belong to."""
        weights = self.weights.astype(np.float32)
        parts = np.array_split(features, -(-features.shape[1] // _BATCH), axis=1)
        return np.hstack([weights @ _likeness(self.points, self.scale, part) for part in parts])


def _evenly(rows: np.ndarray, masses: np.ndarray, count: int) -> np.ndarray:
    """Rows at equal steps of their cumulative mass."""
    if not len(rows):
        return rows
    total = np.cumsum(masses[rows])
    return np.unique(rows[np.searchsorted(total, (np.arange(count) + 0.5) / count * total[-1])])


def _likeness(points: np.ndarray, scale: np.ndarray, features: np.ndarray) -> Floats:
    centre = points.mean(axis=0)
    points = ((points - centre) * scale).astype(np.float32)
    features = (features - centre.astype(np.float32)[:, None]) * scale.astype(np.float32)[:, None]
    features = features.astype(np.float32, copy=False)
    distances = -2 * points @ features
    distances += (features**2).sum(axis=0)
    distances += 1 + (points**2).sum(axis=1, keepdims=True)
    return np.asarray(np.reciprocal(distances, out=distances))
