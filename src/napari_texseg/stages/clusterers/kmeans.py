"""Batch k-means on points laid out as (features, n)."""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.threads import kernel, spread

_BATCH = 512
_GRAIN = 1 << 16
_UNASSIGNED = 255


class Partition(NamedTuple):
    labels: Bytes  # from 0; a cluster may be empty
    centres: np.ndarray
    inertia: float


def standardised(points: Floats) -> Floats:
    """Points with mean 0 and standard deviation 1 in every feature that varies."""
    centred = points - points.mean(axis=1, keepdims=True, dtype=np.float64)
    spread = centred.std(axis=1, keepdims=True)
    return np.ascontiguousarray(centred / np.where(spread > 0, spread, 1), np.float32)


def kmeans(
    points: Floats, seeds: np.ndarray, tolerance: float = 1e-6, most: int = 300
) -> Partition:
    """Move the seeds (k, f) until none moves farther than `tolerance`, or `most` times."""
    points, centres = np.ascontiguousarray(points), seeds.astype(np.float64)
    labels = np.full(points.shape[1], _UNASSIGNED, np.uint8)
    totals = np.zeros((len(centres), len(points) + 1))  # each cluster's sums, and then its count

    def assign(start: int, stop: int) -> tuple[np.ndarray, float]:
        return _assign(points, centres.astype(np.float32, order="C"), labels, start, stop)

    for _ in range(most):
        changes, inertias = zip(*spread(assign, len(labels), _GRAIN), strict=True)
        totals += sum(changes)
        sums, counts = totals[:, :-1], totals[:, -1:]
        previous, centres = centres, np.where(counts > 0, sums / np.maximum(counts, 1), centres)
        if np.abs(centres - previous).max() < tolerance:
            break
    return Partition(labels, centres, sum(inertias))


@kernel
def _assign(
    points: Floats, centres: Floats, labels: Bytes, start: int, stop: int
) -> tuple[np.ndarray, float]:
    """Give points to their nearest centre. Only the few that move change the totals."""
    distance, least = np.empty(_BATCH, np.float32), np.empty(_BATCH, np.float32)
    nearest, features = np.zeros(_BATCH, np.int32), len(points)
    changes, inertia = np.zeros((len(centres), features + 1)), 0.0
    for offset in range(start, stop, _BATCH):
        first, size = np.uintp(offset), np.uintp(min(_BATCH, stop - offset))
        for k in range(len(centres)):
            for x in range(size):
                distance[x] = (points[0, first + x] - centres[k, 0]) ** 2 if features % 2 else 0
            for f in range(features % 2, features, 2):
                a, b = centres[k, f], centres[k, f + 1]
                for x in range(size):
                    p, q = points[f, first + x] - a, points[f + 1, first + x] - b
                    distance[x] += p * p + q * q
            for x in range(size):
                better = (k == 0) | (distance[x] < least[x])
                nearest[x] = k if better else nearest[x]
                least[x] = distance[x] if better else least[x]
        for x in range(size):
            inertia += least[x]
        for x in range(size):
            old, new = labels[first + x], nearest[x]
            if old != new:
                labels[first + x] = new
                for f in range(features + 1):
                    value = points[f, first + x] if f < features else 1.0
                    changes[new, f] += value
                    if old != _UNASSIGNED:
                        changes[old, f] -= value
    return changes, inertia
