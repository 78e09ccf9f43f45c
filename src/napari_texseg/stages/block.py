"""The one form in which stages see pixels."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]
Triple = tuple[int, int, int]


def triple(values: object) -> Triple:
    z, y, x = np.full(3, values).tolist()
    return int(z), int(y), int(x)


class Spacing(NamedTuple):
    """Distances between pixels, relative to the finest. A plane has no neighbours along z."""

    z: float = math.inf
    y: float = 1.0
    x: float = 1.0

    @classmethod
    def of(cls, pixel_size: tuple[float, ...]) -> Self:
        *z, y, x = (size / min(pixel_size) for size in pixel_size)
        return cls(z[0] if z else math.inf, y, x)

    @property
    def volumetric(self) -> bool:
        return math.isfinite(self.z)

    def of_cells(self, cell: Triple) -> Self:
        """The distances between cells of so many pixels."""
        return self.of(tuple(step * size for step, size in zip(self, cell, strict=True)))

    def pixels(self, length: float) -> Triple:
        """The whole pixels that a length spans along each axis."""
        return triple([round(length / step) for step in self])

    def window(self, size: int) -> Triple:
        """The shape of a window that is `size` pixels wide along the finest axis."""
        return triple([size if step == 1 else 2 * int(size / step / 2) + 1 for step in self])

    def steps(self, count: int) -> Triple:
        """The same number of pixels along every axis that has neighbours."""
        return (count if self.volumetric else 0, count, count)


PLANAR = Spacing()


@dataclass(frozen=True)
class Block:
    """Planes of finite values, (c, z, y, x), one value for each `cell` of pixels.

    Pixels that are not `valid` hold plausible filling, so filters may read them, but they must
    not be counted. A stage never writes to a block that it was given.
    """

    data: Floats
    valid: Mask
    spacing: Spacing = PLANAR  # of the pixels, whatever the cell
    origin: Triple = (0, 0, 0)
    cell: Triple = (1, 1, 1)
    names: tuple[str, ...] = ()  # of the planes, if they are known

    @property
    def shape(self) -> Triple:
        return triple(self.valid.shape)

    @property
    def nbytes(self) -> int:
        return self.data.nbytes + self.valid.nbytes

    @property
    def cell_spacing(self) -> Spacing:
        return self.spacing.of_cells(self.cell)

    def holding(self, data: Floats) -> Self:
        """Other planes on the same grid."""
        return replace(self, data=data, names=())

    def on_cells(self, data: Floats, cell: Triple) -> Self:
        """Planes on a grid of larger cells. A cell is valid if any of its pixels is."""
        if self.valid.all():
            valid = np.ones(data.shape[1:], bool)
        else:
            valid = pool(self.valid, triple(np.floor_divide(cell, self.cell)), np.logical_or)
        return replace(self, data=data, valid=valid, cell=cell, names=())


def pool(values: np.ndarray, cell: Triple, combine: np.ufunc) -> np.ndarray:
    """Combine the values in each cell of the last three axes. Those at far edges are partial."""
    for axis, size in zip((-3, -2, -1), cell, strict=True):
        if size > 1:
            starts = np.arange(0, values.shape[axis], size)
            values = combine.reduceat(values, starts, axis, dtype=values.dtype)
    return values


def expand(values: np.ndarray, cell: Triple, shape: Triple) -> np.ndarray:
    """Repeat each cell of the last three axes over its pixels."""
    for axis in (-1, -2, -3):
        if cell[axis] > 1:
            values = values.repeat(cell[axis], axis)
    return values[..., : shape[0], : shape[1], : shape[2]]
