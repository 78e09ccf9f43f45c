"""A division of a terrain into regions: redrawn by their own statistics, or merged in pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import ndimage
from skimage import measure

from napari_texseg.stages.block import Floats
from napari_texseg.stages.classifiers.batches import View
from napari_texseg.stages.classifiers.student import Students
from napari_texseg.stages.clusterers.terrain import Terrain
from napari_texseg.stages.gaussian import Moments
from napari_texseg.stages.solvers.messages import Messages, ends

RIDGE = 0.003  # keeps the covariances of flat regions invertible

_DECISIVE = 8.0  # the difference in log-likelihood past which a cell is as good as certain
_SWEEPS = 3
_LEAST_CORE = 20  # cells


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

    def moments(self, values: Floats, labels: np.ndarray | None = None) -> Moments:
        """Each region's statistics of values (f, n), over all its cells or over its `cores`."""
        labels = self.labels if labels is None else labels
        counts = np.bincount(labels, minlength=self.count)[: self.count]
        groups = np.split(values.T[np.argsort(labels, kind="stable")], np.cumsum(counts))[:-1]
        means = [np.ones(len(group), np.float32) @ group / len(group) for group in groups]
        centred = (group - mean for group, mean in zip(groups, means, strict=True))
        scatters = [group.T @ group for group in centred]
        return Moments(ids=range(self.count), counts=counts, means=means, scatters=scatters)

    def gain(self) -> float:
        """The log-likelihood for each cell that a Gaussian for each region has over one for all."""
        moments = self.moments(self.terrain.fine)
        covariances = np.r_[[moments.within + moments.between], moments.covariances]
        whole, *parts = np.linalg.slogdet(covariances + RIDGE * np.eye(len(covariances[0])))[1]
        return float(whole - np.average(parts, weights=moments.counts)) / 2

    def costs(self) -> Floats:
        """(region, n): from 0 for the region that a cell is most like, toward 1."""
        fine = self.terrain.fine
        students = Students.of(self.moments(fine), np.zeros(len(fine)))
        surprise = students.surprise(fine, View.of(np.arange(len(fine))))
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
