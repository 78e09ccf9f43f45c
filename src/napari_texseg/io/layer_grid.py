"""Where a napari layer's pixels lie in the world, as plain values that a worker may hold."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from napari_texseg.io.units import symbol

if TYPE_CHECKING:
    from napari.layers import Layer


@dataclass(frozen=True, eq=False)
class Grid:
    """Pixel `p` has its centre at `linear @ p + offset`. An RGB layer's colours are no axis."""

    shape: tuple[int, ...]  # empty for a Shapes layer
    linear: np.ndarray
    offset: np.ndarray
    units: tuple[Any, ...]  # pint's

    @classmethod
    def of(cls, layer: Layer, level: int = 0) -> Self:
        offset = np.array(layer.data_to_world(np.zeros(layer.ndim)))
        linear = (np.array([layer.data_to_world(step) for step in np.eye(layer.ndim)]) - offset).T
        shapes = np.array(getattr(layer, "level_shapes", [()]), int)
        if not 0 <= level < len(shapes):
            raise ValueError(f"{layer.name} has levels 0 to {len(shapes) - 1}, not {level}.")
        if level:  # a pyramid's levels share their outer edges, not their first centres
            factors = shapes[0] / shapes[level]
            linear, offset = linear * factors, offset + linear @ (factors - 1) / 2
        return cls(tuple(shapes[level].tolist()), linear, offset, tuple(layer.units))

    @property
    def ndim(self) -> int:
        return len(self.offset)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Grid)
            and (self.shape, self.units) == (other.shape, other.units)
            and np.array_equal(self.linear, other.linear)
            and np.array_equal(self.offset, other.offset)
        )

    def along(self, axes: list[int]) -> Self:
        """The grid of some of its axes."""
        shape = tuple(self.shape[axis] for axis in axes) if self.shape else ()
        units = tuple(self.units[axis] for axis in axes)
        return type(self)(shape, self.linear[np.ix_(axes, axes)], self.offset[axes], units)

    def cut(self, index: tuple[slice, ...]) -> Self:
        """The grid of a box of its pixels."""
        start, stop, _ = np.array([s.indices(n) for s, n in zip(index, self.shape, strict=True)]).T
        shape = tuple((stop - start).tolist())
        return replace(self, shape=shape, offset=self.offset + self.linear @ start)

    def in_units(self, units: tuple[Any, ...]) -> Self:
        """Like napari, it converts units of one kind, and takes others at face value."""
        factors = np.array(
            [
                (1.0 * own).m_as(unit) if own != unit and own.is_compatible_with(unit) else 1.0
                for own, unit in zip(self.units, units, strict=True)
            ]
        )
        return type(self)(self.shape, self.linear * factors[:, None], self.offset * factors, units)

    def onto(self, other: Grid) -> Mapping:
        """From these pixel coordinates to those of a grid with as many axes."""
        own, inverse = self.in_units(other.units), np.linalg.inv(other.linear)
        return Mapping(inverse @ own.linear, inverse @ (own.offset - other.offset))

    def covers(self, other: Grid) -> bool:
        """Whether both have the same pixels in the same places."""
        if self.shape != other.shape:
            return False
        corners = np.vstack([np.zeros(self.ndim), np.diag(self.shape)])
        return bool(np.abs(self.onto(other)(corners) - corners).max() < 0.01)

    def steps(self, dims: int) -> tuple[np.ndarray, str | None]:
        """One pixel's step along each of the last axes, as columns, and their unit."""
        spatial = self.along(list(range(self.ndim - dims, self.ndim)))
        unit = spatial.units[-1]
        linear = spatial.in_units((unit,) * dims).linear
        return linear, None if str(unit) in ("pixel", "dimensionless") else symbol(f"{unit:~}")


@dataclass(frozen=True)
class Mapping:
    """An affine map of points, (n, axes)."""

    linear: np.ndarray
    offset: np.ndarray

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(points @ self.linear.T + self.offset)


def nearest(points: np.ndarray) -> np.ndarray:
    """The pixels that hold these points. Rounding errors never decide a tie."""
    return np.asarray(np.floor(points + 0.500001), np.intp)


def inside(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return np.asarray(((pixels >= 0) & (pixels < shape)).all(axis=-1))
