"""Each class in two looks, since one may be now smooth and now rough, or light and dark."""

from dataclasses import replace

import numpy as np

from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.gaussian import Moments

_FEWEST = 25  # samples in a look
_SAMPLED = 1000


def looks_of(samples: Samples, planes: np.ndarray, earlier: Moments | None) -> Moments:
    """The moments of some planes for each look. A known class keeps its `earlier` looks."""
    values = samples.values.take(planes, axis=1)
    spread = values[thinned(np.arange(len(values)), _SAMPLED)].std(axis=0)
    scale = 1 / np.maximum(spread, 1e-3 * spread.max() or 1)
    looks = np.zeros(len(values), np.int64)
    for index, label in enumerate(samples.ids):
        rows = np.flatnonzero(samples.classes == index)
        own = values[rows] * scale
        if earlier and (known := classes_of(earlier) == label).sum() > 1:
            centres = earlier.means[known] * scale
            nearest = (np.square(centres).sum(axis=1) - 2 * own @ centres.T).argmin(axis=1)
            looks[rows] = np.array(earlier.ids)[known][nearest]
        else:
            looks[rows] = 2 * label + _halves(own)
    ids, numbers = np.unique(looks, return_inverse=True)
    found = Moments.of(replace(samples, ids=tuple(ids.tolist()), values=values, classes=numbers))
    return earlier + found if earlier else found


def classes_of(looks: Moments) -> np.ndarray:
    """The id of each look's class. A look's own is twice that, or one more."""
    return np.array(looks.ids) // 2


def _halves(values: np.ndarray) -> np.ndarray:
    """Which of two means along the principal axis each sample is nearer, if both have enough."""
    whole = np.zeros(len(values), bool)
    if len(values) < 2 * _FEWEST:
        return whole
    few = values[thinned(np.arange(len(values)), _SAMPLED)]
    few -= few.mean(axis=0)
    axis = np.linalg.eigh(few.T @ few).eigenvectors[:, -1]
    along = values @ (axis * np.sign(axis.sum() or 1))
    middle = along.mean()
    for _ in range(4):
        upper = along > middle
        if not _FEWEST <= np.count_nonzero(upper) <= len(upper) - _FEWEST:
            return whole
        middle = (along[upper].mean() + along[~upper].mean()) / 2
    return np.asarray(upper)
