"""A grid laid out flat inside an empty rim, so that every neighbour is a fixed offset away."""

import itertools
import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from napari_texseg.stages.block import Block, Floats, Mask, Triple, triple

RUN = 16
"""The flat layout is a whole number of runs this long, and has an empty one at each end."""


@dataclass(frozen=True)
class Lattice:
    shape: Triple  # with the rim
    inner: tuple[slice, slice, slice]
    valid: Mask  # flat; false on the rim
    offsets: np.ndarray  # to the 8 or 26 neighbours, in reading order
    weights: Floats  # of the neighbours: they sum to 1, and are equal unless the spacing is not

    @classmethod
    def around(cls, block: Block) -> Self:
        spacing = block.cell_spacing
        rim = spacing.steps(1)
        valid = np.pad(block.valid, [(size, size) for size in rim])
        moves = itertools.product(*(range(-size, size + 1) for size in rim))
        steps = np.array([move for move in moves if any(move)])
        lengths = np.linalg.norm(steps * np.where(rim, spacing, 0), axis=1)
        weights = np.linalg.norm(steps, axis=1) / lengths
        z, y, x = (slice(size, size + n) for size, n in zip(rim, block.shape, strict=True))
        return cls(
            triple(valid.shape),
            (z, y, x),
            np.pad(valid.ravel(), (RUN, RUN + -valid.size % RUN)),
            steps @ (valid[0].size, valid.shape[2], 1),
            (weights / weights.sum()).astype(np.float32),
        )

    def embed(self, planes: np.ndarray) -> np.ndarray:
        """Planes (k, z, y, x) as (k, n), with 0 on the rim and wherever a cell is not valid."""
        flat = np.zeros((len(planes), self.valid.size), planes.dtype)
        np.multiply(planes, self.extract(self.valid), out=self.extract(flat))
        return flat

    def extract(self, flat: np.ndarray) -> np.ndarray:
        """A view of (..., n) as (..., z, y, x), without the rim."""
        cells = flat[..., RUN : RUN + math.prod(self.shape)]
        return cells.reshape(*flat.shape[:-1], *self.shape)[..., *self.inner]
