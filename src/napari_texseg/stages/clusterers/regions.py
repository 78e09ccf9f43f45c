"""A division of a terrain into regions: redrawn by their own statistics, or merged in pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage
from skimage import measure

from napari_texseg.stages.block import Floats
from napari_texseg.stages.clusterers.terrain import Terrain
from napari_texseg.stages.gaussian import mahalanobis
from napari_texseg.stages.solvers.messages import Messages, ends

_FREEDOM = 8
_DECISIVE = 8.0  # the difference in log-likelihood past which a cell is as good as certain
_SWEEPS = 3
_LEAST_CORE = 20  # cells


class Gaussians(NamedTuple):
    """The statistics of each region."""

    counts: np.ndarray
    means: np.ndarray
    scatters: np.ndarray

    @classmethod
    def of(cls, values: Floats, labels: np.ndarray, count: int) -> Self:
        """Of values (f, n). Labels from `count` up are left out."""
        counts = np.bincount(labels, minlength=count)[:count]
        groups = np.split(values.T[np.argsort(labels, kind="stable")], np.cumsum(counts))[:count]
        means = [group.mean(axis=0) for group in groups]
        centred = [group - mean for group, mean in zip(groups, means, strict=True)]
        return cls(counts, np.array(means, float), np.array([c.T @ c for c in centred], float))

    @property
    def pooled(self) -> np.ndarray:
        return np.asarray(self.scatters.sum(axis=0) / self.counts.sum())

    def covariances(self, pooled: np.ndarray, worth: int, least: float) -> np.ndarray:
        """Drawn toward `pooled` as if that were `worth` so many cells, and by `least` at least."""
        counts = self.counts[..., None, None]
        borrowed = np.maximum(least, worth / (worth + counts))
        own = self.scatters / counts
        return np.asarray((1 - borrowed) * own + borrowed * pooled + 0.003 * np.eye(len(pooled)))

    def absorb(self, kept: int, gone: int) -> None:
        shift = self.means[gone] - self.means[kept]
        share = self.counts[gone] / (self.counts[kept] + self.counts[gone])
        between = self.counts[kept] * share * np.outer(shift, shift)
        self.scatters[kept] += self.scatters[gone] + between
        self.means[kept] += share * shift
        self.counts[kept] += self.counts[gone]


@dataclass(frozen=True)
class Regions:
    """A region need not be in one piece."""

    terrain: Terrain
    labels: np.ndarray  # (n,) from 0, without gaps

    @classmethod
    def of(cls, terrain: Terrain, labels: np.ndarray) -> Self:
        return cls(terrain, (np.cumsum(np.bincount(labels) > 0) - 1)[labels])

    @cached_property
    def count(self) -> int:
        return int(self.labels.max()) + 1

    def cores(self, margin: int) -> np.ndarray:
        """The labels, but `count` in a margin along the borders of regions that can spare it."""
        grid = self.terrain.on_grid(self.labels, -1)
        window = self.terrain.grid.cell_spacing.window(2 * margin + 1)
        inner = ndimage.minimum_filter(grid, window) == ndimage.maximum_filter(grid, window)
        inner = inner[self.terrain.grid.valid]
        thin = np.bincount(self.labels[inner], minlength=self.count) < _LEAST_CORE
        return np.where(inner | thin[self.labels], self.labels, self.count)

    def gain(self) -> float:
        """The log-likelihood for each cell that a Gaussian for each region has over one for all."""

        def volume(labels: np.ndarray, count: int) -> float:
            gaussians = Gaussians.of(self.terrain.fine, labels, count)
            volumes = np.linalg.slogdet(gaussians.covariances(gaussians.pooled, 0, 0)).logabsdet
            return float(np.average(volumes, weights=gaussians.counts))

        return (volume(0 * self.labels, 1) - volume(self.labels, self.count)) / 2

    def costs(self) -> Floats:
        """(region, n): from 0 for the region that a cell is most like, toward 1."""
        fine = self.terrain.fine
        gaussians = Gaussians.of(fine, self.labels, self.count)
        covariances = gaussians.covariances(gaussians.pooled, 100, 0.25)
        surprise = np.log(mahalanobis(fine, gaussians.means, covariances) + _FREEDOM)
        surprise *= (_FREEDOM + len(fine)) / 2
        surprise += np.linalg.slogdet(covariances).logabsdet.astype(np.float32)[:, None] / 2
        return np.asarray(1 - np.exp((surprise.min(axis=0) - surprise) / _DECISIVE))

    def redrawn(self, stiffness: float, edges: float = 0.5) -> Self:
        """Minimise a Potts energy, in which `edges` of a border's cost follows the image's."""
        terrain = self.terrain
        steps, lengths, likeness = terrain.links
        weights = edges * likeness + (1 - edges) * (likeness > 0).astype(np.float32)
        weights *= (stiffness * lengths)[:, None, None, None]
        messages = Messages(terrain.on_grid(self.costs()), steps, weights)
        for _ in range(_SWEEPS):
            messages.sweep()
        return self.of(terrain, messages.beliefs.argmin(axis=0)[terrain.grid.valid])

    def in_pieces(self, least: int) -> Self:
        """Each connected piece of `least` cells or more apart. A region's crumbs stay together."""
        pieces = measure.label(self.terrain.on_grid(self.labels + 1), connectivity=1)
        pieces = pieces[self.terrain.grid.valid]
        sizes = np.bincount(pieces)
        crumbs = sizes[pieces] < least
        labels = np.where(crumbs, self.labels, pieces + self.count)
        # Too few crumbs to make a region go back to the largest piece of theirs.
        largest = np.zeros(self.count, int)
        order = np.argsort(np.where(crumbs, 0, sizes[pieces]))
        largest[self.labels[order]] = labels[order]
        few = np.bincount(labels)[labels] < least
        return self.of(self.terrain, np.where(few, largest[self.labels], labels))

    def borders(self) -> np.ndarray:
        """(2, region, region): the length of each shared border, plain and weighed by likeness."""
        grid, count = self.terrain.on_grid(self.labels), self.count
        totals = np.zeros((2, count * count))
        for step, length, alike in zip(*self.terrain.links, strict=True):
            first, second = ends(step)
            cut = (grid[first] != grid[second]) & (alike[first] > 0)
            pairs = grid[first][cut] * count + grid[second][cut]
            for total, weights in zip(totals, (None, alike[first][cut]), strict=True):
                total += length * np.bincount(pairs, weights, count * count)
        one_way = totals.reshape(2, count, count)
        return np.asarray(one_way + one_way.transpose(0, 2, 1))
