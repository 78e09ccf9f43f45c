"""Each class in a few parts, since one may be now smooth and now rough, or light and dark."""

from dataclasses import replace

import numpy as np

from napari_texseg.stages.examples import Samples, thinned
from napari_texseg.stages.gaussian import Moments

_MOST = 4  # a look's id is its class's times this, plus its number
_SPLITS = 1
_FEWEST = 25  # samples in a look
_SAMPLED = 1000


def looks_of(samples: Samples, planes: np.ndarray, earlier: Moments | None) -> Moments:
    """The moments of some planes for each look. A known class keeps its `earlier` looks."""
    values = samples.values[:, planes]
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
            looks[rows] = label * _MOST + _divided(own, _SPLITS)
    ids, numbers = np.unique(looks, return_inverse=True)
    found = Moments.of(replace(samples, ids=tuple(ids.tolist()), values=values, classes=numbers))
    return earlier + found if earlier else found


def classes_of(looks: Moments) -> np.ndarray:
    """The id of each look's class."""
    return np.array(looks.ids) // _MOST


def _divided(values: np.ndarray, splits: int) -> np.ndarray:
    """A number for each sample, from two means along the principal axis, so many times over."""
    numbers = np.zeros(len(values), np.int64)
    if not splits or len(values) < 2 * _FEWEST:
        return numbers
    few = values[thinned(np.arange(len(values)), _SAMPLED)].astype(float)
    few -= few.mean(axis=0)
    axis = np.linalg.eigh(few.T @ few).eigenvectors[:, -1]
    along = values @ (axis * np.sign(axis.sum() or 1)).astype(np.float32)
    upper = along > along.mean()
    for _ in range(4):
        if min(upper.sum(), (~upper).sum()) < _FEWEST:
            return numbers
        upper, chosen = along > (along[upper].mean() + along[~upper].mean()) / 2, upper
    for side in (False, True):
        numbers[chosen == side] = side + 2 * _divided(values[chosen == side], splits - 1)
    return numbers
