"""Batch k-means on points laid out as (features, n)."""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.block import Bytes, Floats
from napari_texseg.stages.threads import kernel

_BATCH = 512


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
    centres, labels = seeds.astype(np.float64), np.zeros(points.shape[1], np.uint8)
    for _ in range(most):
        sums, counts = np.zeros(centres.shape), np.zeros((len(centres), 1))
        inertia = _assign(points, centres.astype(np.float32, order="C"), labels, sums, counts)
        previous, centres = centres, np.where(counts > 0, sums / np.maximum(counts, 1), centres)
        if np.abs(centres - previous).max() < tolerance:
            break
    return Partition(labels, centres, inertia)


@kernel
def _assign(
    points: Floats, centres: Floats, labels: Bytes, sums: np.ndarray, counts: np.ndarray
) -> float:
    distance, least = np.empty(_BATCH, np.float32), np.empty(_BATCH, np.float32)
    inertia = 0.0
    for start in range(0, len(labels), _BATCH):
        nearest = labels[start : start + _BATCH]
        for k in range(len(centres)):
            distance[:] = 0
            for f in range(len(points)):
                values, centre = points[f, start:], centres[k, f]
                for x in range(len(nearest)):
                    distance[x] += (values[x] - centre) * (values[x] - centre)
            for x in range(len(nearest)):
                better = (k == 0) | (distance[x] < least[x])
                nearest[x] = k if better else nearest[x]
                least[x] = distance[x] if better else least[x]
        for x in range(len(nearest)):
            inertia += least[x]
            counts[nearest[x], 0] += 1
            for f in range(len(points)):
                sums[nearest[x], f] += points[f, start + x]
    return inertia
