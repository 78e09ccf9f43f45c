"""An image on a bounded grid of cells, prepared for finding its regions."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import scipy.linalg

from napari_texseg.stages.block import Block, Floats, Mask, triple
from napari_texseg.stages.cells import blurred, cell_means
from napari_texseg.stages.features.texture import SPOT, SURROUNDINGS
from napari_texseg.stages.solvers.messages import ends, links

_CELL = 4  # pixels
_MOST_CELLS = 32_000
_BLUR = 2.0  # cells
_LAG = 4  # cells
_FINE_PLANES = 56
_SLOW_PLANES = 12


@dataclass(frozen=True)
class Terrain:
    """Standardised planes, and two views of them. Vectors over cells hold the valid ones only."""

    grid: Block
    sharp: Mask  # which planes do not blur across borders

    @classmethod
    def of(cls, features: Block) -> Self:
        grid = _coarsened(features)
        values = grid.data[:, grid.valid]
        centred = grid.data - values.mean(axis=1)[:, None, None, None]
        spread = values.std(axis=1)
        spread = np.where(spread > 1e-5 * np.abs(values).max(axis=1), spread, np.inf)
        names = features.names or ("",) * len(values)
        sharp = np.array([not name.startswith((SPOT, SURROUNDINGS)) for name in names])
        return cls(grid.holding(centred / spread[:, None, None, None].astype(np.float32)), sharp)

    @cached_property
    def fine(self) -> Floats:
        """(f, n): what tells a single cell's texture."""
        planes = self.grid.data[self.sharp]
        if len(planes) > _FINE_PLANES:
            planes = self._slowest(planes, self._blurred[self.sharp], _FINE_PLANES)
        values = planes[:, self.grid.valid]
        return np.ascontiguousarray(values / (values.std(axis=1, keepdims=True) + 1e-6))

    @cached_property
    def slow(self) -> Floats:
        """(f, n): the mixtures of planes that differ most across the image and least nearby."""
        return self._slowest(self.grid.data, self._blurred, _SLOW_PLANES)[:, self.grid.valid]

    @cached_property
    def links(self) -> tuple[np.ndarray, Floats, Floats]:
        """Each link's step, its length of border and how alike its ends are, 1 on average."""
        steps, lengths = links(self.grid.cell_spacing)
        data, valid = self.grid.data, self.grid.valid
        likeness = np.zeros((len(steps), *valid.shape), np.float32)
        for step, alike in zip(steps, likeness, strict=True):
            first, second = ends(step)
            if (both := valid[first] & valid[second]).any():
                change = np.square(data[:, *first] - data[:, *second]).sum(axis=0)
                ease = 0.04 + (1 + 0.8 * change / (np.median(change[both]) + 1e-6)) ** -2
                alike[first] = both * ease / ease[both].mean()
        return steps, lengths, likeness

    @property
    def dimensions(self) -> int:
        return 2 + self.grid.spacing.volumetric

    def on_grid(self, values: np.ndarray, elsewhere: float = 0) -> np.ndarray:
        """Vectors over the valid cells, (..., n), as (..., z, y, x)."""
        shape = (*values.shape[:-1], *self.grid.shape)
        if self.grid.valid.all():
            return values.reshape(shape)
        out = np.full(shape, elsewhere, values.dtype)
        out[..., self.grid.valid] = values
        return out

    def blurred(self, values: Floats, width: float = _BLUR) -> Floats:
        return blurred(self.on_grid(values), width, self.grid.cell_spacing)[:, self.grid.valid]

    @cached_property
    def _blurred(self) -> Floats:
        return blurred(self.grid.data, _BLUR, self.grid.cell_spacing)

    def _slowest(self, planes: Floats, smooth: Floats, count: int) -> Floats:
        """Slow feature analysis (Wiskott and Sejnowski 2002), in units of the nearby variation."""
        values, changes = smooth[:, self.grid.valid], self._changes(smooth, _LAG)
        nearby = changes @ changes.T / (2 * changes.shape[1]) + 1e-3 * np.eye(len(planes))
        _, mixtures = scipy.linalg.eigh(values @ values.T / values.shape[1], nearby)
        return np.tensordot(mixtures[:, ::-1][:, :count].T.astype(np.float32), planes, 1)

    def _changes(self, planes: Floats, lag: int) -> Floats:
        """(f, m): differences between valid cells that are `lag` apart along an axis."""
        found = [np.zeros((len(planes), 1), np.float32)]
        for step in np.diag(self.grid.cell_spacing.pixels(lag)):
            first, second = ends(step)
            both = self.grid.valid[first] & self.grid.valid[second] & step.any()
            found.append((planes[:, *first] - planes[:, *second])[:, both])
        return np.concatenate(found, axis=1)


def _coarsened(features: Block) -> Block:
    """The features averaged over the smallest cells of which there are few enough."""
    for width in itertools.count(_CELL, _CELL):
        ratio = triple(
            np.maximum(np.floor_divide(features.spacing.pixels(width), features.cell), 1)
        )
        if np.ceil(np.divide(features.shape, ratio)).prod() * features.valid.mean() <= _MOST_CELLS:
            break
    means = cell_means(features.data, ratio)
    return features.on_cells(means, triple(np.multiply(features.cell, ratio)))
