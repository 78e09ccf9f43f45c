"""What a file says about its pixels: the axes, and the calibration along each."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import dask.array as da
import numpy as np

from napari_texseg.io.units import converted, symbol
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.source import Array, Source

LARGE_BYTES = 64 * 2**20  # more pixels than this stay on disk, and are read a window at a time


@dataclass(frozen=True)
class Axis:
    name: str  # t (any run of separate planes), c, z, y or x
    step: float | None = None
    unit: str | None = None
    origin: float = 0.0


def plain_axes(ndim: int) -> tuple[Axis, ...]:
    """The axes of an array that says nothing of them. As in Python, three make a volume."""
    return tuple(map(Axis, "zyx"[-ndim:].rjust(ndim, "t")))


@dataclass(frozen=True)
class ImageFile:
    data: Array
    axes: tuple[Axis, ...]
    rgb: bool = False  # whether the last axis holds colours
    levels: tuple[Array, ...] = ()  # the coarser ones of a pyramid, for viewing

    @classmethod
    def of(
        cls, data: Array, axes: Sequence[Axis], rgb: bool = False, levels: Sequence[Array] = ()
    ) -> Self:
        """With depth next to the planes, and one unit along all the axes of space."""
        names = "".join(axis.name for axis in axes)
        if names.count("c") > 1 or not 2 <= len(names.replace("c", "")) <= 4:
            raise ValueError(
                f"it has shape {data.shape}, and an image has rows, columns, and at most one axis "
                "each for time, depth and channels"
            )
        places = [at for at, name in enumerate(names) if name != "c"]
        order = list(range(len(names)))
        ranked = sorted(places, key=lambda at: "tzyx".index(names[at]))
        for place, taken in zip(places, ranked, strict=True):
            order[place] = taken
        if order != sorted(order):
            data, *levels = (
                (array if isinstance(array, np.ndarray) else da.from_array(array)).transpose(order)
                for array in (data, *levels)
            )
        return cls(data, _calibrated([axes[at] for at in order]), rgb, tuple(levels))

    @property
    def letters(self) -> str:
        """The axes in order, such as "TZCYX"."""
        return "".join(axis.name for axis in self.axes).upper()

    @property
    def channel_axis(self) -> int | None:
        return self.letters.index("C") if "C" in self.letters else None

    def source(
        self,
        *,
        channel_axis: int | None = None,
        spatial_dims: int | None = None,
        spacing: object = None,
        unit: str | None = None,
        mask: object = None,
        cache: Cache | None = None,
    ) -> Source:
        """The image for the pipeline. The file decides whatever the options leave open."""
        channel_axis = self.channel_axis if channel_axis is None else channel_axis
        axes = self._without(channel_axis)
        if spatial_dims is None and (len(axes) < 3 or axes[-3].name != "z"):
            spatial_dims = 2
        source = Source.of(
            self.data,
            channel_axis=channel_axis,
            spatial_dims=spatial_dims,
            spacing=spacing,
            unit=symbol(unit),
            mask=mask,
            cache=cache,
        )
        if spacing is not None:
            return source
        steps = tuple(axis.step for axis in axes[-source.spatial_dims :] if axis.step)
        if len(steps) == source.spatial_dims:
            return replace(source, pixel_size=steps, unit=axes[-1].unit)
        if steps:
            warnings.warn(
                "The file lacks the pixel size along one axis, so sizes are in pixels. Give the "
                "spacing along each axis.",
                stacklevel=2,
            )
        return source

    def label_axes(self, source: Source) -> tuple[Axis, ...]:
        """The axes of the labels of a `source` of this file, with the calibration in use."""
        axes = self._without(source.channel_axis)
        series = len(axes) == 3 and axes[0].name != "z" and source.spatial_dims == 2
        names = "tyx" if series else "tzyx"[-len(axes) :]
        axes = [own if own.name == to else Axis(to) for own, to in zip(axes, names, strict=True)]
        for at, step in enumerate(source.pixel_size or (), -source.spatial_dims):
            if (axes[at].step, axes[at].unit) != (step, source.unit):
                axes[at] = Axis(axes[at].name, step, source.unit)
        return _calibrated(axes)

    def _without(self, channel_axis: int | None) -> list[Axis]:
        dropped = None if channel_axis is None else channel_axis % len(self.axes)
        return [axis for at, axis in enumerate(self.axes) if at != dropped]


def _calibrated(axes: Sequence[Axis]) -> tuple[Axis, ...]:
    """Lengths in the unit of x. Steps of 1 without a unit say nothing."""
    space = [axis for axis in axes if axis.name in "zyx"]
    unit = symbol(space[-1].unit)
    known = unit or any(axis.step not in (None, 1) for axis in space)

    def tidied(axis: Axis) -> Axis:
        own = symbol(axis.unit)
        if axis.name not in "zyx":
            return replace(axis, unit=own)
        step = axis.step and converted(abs(axis.step), own, unit)
        if not (known and step and np.isfinite(step)):
            return Axis(axis.name)
        return Axis(axis.name, step, unit, converted(axis.origin, own, unit) or 0.0)

    return tuple(map(tidied, axes))
