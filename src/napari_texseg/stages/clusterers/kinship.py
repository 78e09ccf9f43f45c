"""The order in which regions are best merged."""

from typing import NamedTuple

import numpy as np

from napari_texseg.stages.clusterers.regions import RIDGE, Regions
from napari_texseg.stages.gaussian import Moments

_SLOW_PLANES = 6
_AMPLE = 2**14  # cells; shares of a smaller image are less evidence than they seem


class Weights(NamedTuple):
    """Of the logarithms that add up to the cost of merging two regions."""

    smaller: float  # its share of the image
    larger: float
    slow: float  # their distance in the slow planes
    patches: float  # the distance between their patches
    contact: float  # their shared border, against the smaller one's width
    contrast: float  # that, times the distance between their cells
    seam: float  # how alike the cells on each side of that border are
    offset: float  # makes 0 the cost from which they are different classes


class Merge(NamedTuple):
    kept: int
    gone: int
    distinct: bool  # whether they seem to be different classes


def merges(regions: Regions, weights: Weights) -> list[Merge]:
    """Merge the cheapest pair again and again, until one region is left."""
    graph, found = _Graph(regions), []
    while len(graph.alive) > 1:
        found.append(graph.cheapest(weights))
        graph.merge(found[-1])
    return found


class _Gaussians:
    """One for each region. A small region's covariance is drawn toward that of all."""

    def __init__(self, moments: Moments) -> None:
        self._counts, self.means, self._scatters = moments.counts, moments.means, moments.scatters
        self._pooled = moments.within
        self.covariances = np.array([self._covariance(region) for region in moments.ids])

    def absorb(self, kept: int, gone: int) -> None:
        shift = self.means[gone] - self.means[kept]
        share = self._counts[gone] / (self._counts[kept] + self._counts[gone])
        between = self._counts[kept] * share * np.outer(shift, shift)
        self._scatters[kept] += self._scatters[gone] + between
        self.means[kept] += share * shift
        self._counts[kept] += self._counts[gone]
        self.covariances[kept] = self._covariance(kept)

    def _covariance(self, region: int) -> np.ndarray:
        count = self._counts[region]
        borrowed, own = max(0.1, 200 / (200 + count)), self._scatters[region] / count
        return np.asarray(own + borrowed * (self._pooled - own) + RIDGE * np.eye(len(own)))


class _Graph:
    """Each region's statistics, of cells and of patches, and what lies between each pair."""

    def __init__(self, regions: Regions) -> None:
        terrain, labels, count = regions.terrain, regions.labels, regions.count
        self.alive = np.arange(count)
        self._sizes = np.bincount(labels).astype(float)
        self._total = np.sqrt(len(labels) * max(len(labels), _AMPLE))
        self._dimensions = terrain.dimensions
        self._borders = regions.borders()
        views = [terrain.fine]
        for values in (terrain.fine, terrain.slow[:_SLOW_PLANES]):
            # Only departures from a region's mean are blurred, so that borders do not bleed.
            means = regions.moments(values).means.T.astype(np.float32)[:, labels]
            views.append(means + terrain.blurred(values - means))
        cores = regions.cores(1)
        self._views = [_Gaussians(regions.moments(values, cores)) for values in views]
        self._distances = np.zeros((3, count, count))
        for region in range(1, count):
            self._measure(region, np.arange(region))

    def cheapest(self, weights: Weights) -> Merge:
        first, second = self.alive[np.array(np.triu_indices(len(self.alive), 1))]
        smaller, larger = np.sort([self._sizes[first], self._sizes[second]], axis=0)
        slow, patches, cells = self._distances[:, first, second]
        length, likeness = self._borders[:, first, second]
        contact = np.log1p(6 * length / smaller ** (1 - 1 / self._dimensions))
        shares = np.log([smaller / self._total, larger / self._total])
        seam = np.log((likeness + 3) / (length + 3))
        terms = [*shares, slow, patches, contact, contact * cells, seam]
        costs = np.dot(weights[:-1], terms) + weights.offset
        best = costs.argmin()
        # Parts of a single texture differ by this much, because they were chosen to differ.
        chance = np.log(10 + 250 * 4**self._dimensions * (1 / smaller[best] + 1 / larger[best]))
        return Merge(first[best], second[best], costs[best] > 0 and patches[best] > chance)

    def merge(self, merge: Merge) -> None:
        kept, gone, _ = merge
        for view in self._views:
            view.absorb(kept, gone)
        self._sizes[kept] += self._sizes[gone]
        self._borders[:, kept] += self._borders[:, gone]
        self._borders[:, :, kept] += self._borders[:, :, gone]
        self.alive = self.alive[self.alive != gone]
        self._measure(kept, self.alive[self.alive != kept])

    def _measure(self, region: int, others: np.ndarray) -> None:
        shifts = [(view.means[others] - view.means[region])[..., None] for view in self._views]
        spreads = [(v.covariances[others] + v.covariances[region]) / 2 for v in self._views]
        direction = np.linalg.solve(spreads[0], shifts[0])
        cells = (direction * shifts[0]).sum(axis=(1, 2))
        # Along the direction that best parts their cells: how far apart are their patches?
        patches = cells**2 / ((direction * (spreads[1] @ direction)).sum(axis=(1, 2)) + 1e-12)
        slow = (np.linalg.solve(spreads[2], shifts[2]) * shifts[2]).sum(axis=(1, 2))
        distances = np.log(np.array([slow, patches, cells]) + 1e-6)
        self._distances[:, region, others] = self._distances[:, others, region] = distances
