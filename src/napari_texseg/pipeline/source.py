"""An image as the user gave it, and how its axes are to be read. Pixels are read on demand."""

import itertools
import math
import operator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.limits import MAX_CHANNELS
from napari_texseg.pipeline.places import Window
from napari_texseg.stages.block import Mask, Triple, triple

Array = Any
"""Anything with a shape, a dtype and slicing: NumPy, dask, zarr, a memory map."""
Index = tuple[slice, ...]


class Pixels(NamedTuple):
    values: np.ndarray  # (c, z, y, x), in the image's own dtype
    valid: Mask


def as_array(data: Any, what: str) -> Array:
    """The array of real numbers in `data`, without loading it."""
    if hasattr(data, "dims") and hasattr(data, "coords"):  # xarray
        data = data.data
    array: Array = data if hasattr(data, "shape") and hasattr(data, "dtype") else np.asarray(data)
    if np.dtype(array.dtype).kind not in "buif":
        found = type(data).__name__ if array is not data else f"values of type {array.dtype}"
        raise TypeError(f"The {what} must be an array of real numbers, not {found}.")
    return array


def load(array: Array) -> np.ndarray:
    """A lazy array's values. Unlike `np.asarray`, it keeps a masked array's mask."""
    return np.asanyarray(array.compute() if hasattr(array, "compute") else array)


@dataclass(frozen=True, eq=False)
class Source:
    """Axes are (leading..., [z], y, x), with the channels anywhere among them.

    Each index of the leading axes is a `plane`, though it is a volume if `spatial_dims` is 3.
    """

    data: Array
    channel_axis: int | None
    spatial_dims: int
    pixel_size: tuple[float, ...] | None = None  # along the spatial axes
    unit: str | None = None
    mask: Array | None = None  # true where pixels count; broadcasts to `shape`
    cache: Cache = field(default_factory=Cache)
    identity: object = field(default_factory=object)  # keys the cache without holding the pixels

    @classmethod
    def of(
        cls,
        image: object,
        *,
        channel_axis: int | None = None,
        spatial_dims: int | None = None,
        spacing: object = None,
        unit: str | None = None,
        mask: object = None,
        cache: Cache | None = None,
    ) -> Self:
        """Check an image and its options. Three or more axes are a volume unless told otherwise."""
        data = as_array(image, "image")
        channel_axis = _checked_channel_axis(data.shape, channel_axis, spatial_dims)
        shape = tuple(n for axis, n in enumerate(data.shape) if axis != channel_axis)
        if len(shape) < 2 or 0 in data.shape:
            raise ValueError(f"The image needs rows and columns, but its shape is {data.shape}.")
        if spatial_dims is None:
            spatial_dims = min(len(shape), 3)
        if spatial_dims not in (2, 3) or spatial_dims > len(shape):
            raise ValueError(
                f"spatial_dims is {spatial_dims!r}, but must be 2 for planes, or 3 for an image "
                f"with three or more axes. This one has shape {shape}."
            )
        source = cls(
            data,
            channel_axis,
            spatial_dims,
            _checked_spacing(spacing, spatial_dims, len(shape)),
            unit,
            _checked_mask(mask, shape),
            cache or Cache(),
        )
        return source.by_planes() if source.extent[0] == 1 else source

    def by_planes(self) -> Self:
        """The same image, with a volume taken as a stack of planes."""
        if self.spatial_dims == 2:
            return self
        return replace(self, spatial_dims=2, pixel_size=self.pixel_size and self.pixel_size[-2:])

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its labels: without the channels."""
        return tuple(n for axis, n in enumerate(self.data.shape) if axis != self.channel_axis)

    @property
    def channels(self) -> int:
        return 1 if self.channel_axis is None else int(self.data.shape[self.channel_axis])

    @property
    def leading(self) -> tuple[int, ...]:
        return self.shape[: -self.spatial_dims]

    @property
    def planes(self) -> list[int]:
        return list(range(math.prod(self.leading)))

    @property
    def extent(self) -> Triple:
        return triple((1, *self.shape[-self.spatial_dims :])[-3:])

    @property
    def lazy(self) -> bool:
        return not isinstance(self.data, np.ndarray)

    def index(self, plane: int, window: Window) -> Index:
        """Where a window of a plane lies in an array of `shape`."""
        leading = np.unravel_index(plane, self.leading) if self.leading else ()
        slices = (slice(int(at), int(at) + 1) for at in leading)
        return (*slices, *window.slices[-self.spatial_dims :])

    def stored_at(self, plane: int, window: Window) -> tuple[Index, Index]:
        """Where a window of a plane lies in `data`, and where in `mask`."""
        index, axis = self.index(plane, window), self.channel_axis
        sizes = () if self.mask is None else self.mask.shape
        axes = zip(index[::-1], sizes[::-1], strict=False)
        in_mask = tuple(at if n > 1 else slice(0, 1) for at, n in axes)[::-1]
        return (
            index if axis is None else (*index[:axis], slice(0, self.channels), *index[axis:]),
            (slice(0, 1),) * (len(sizes) - len(index)) + in_mask,
        )

    def read(self, plane: int, window: Window) -> Pixels:
        in_data, in_mask = self.stored_at(plane, window)
        values = load(self.data[in_data])
        if self.channel_axis is not None:
            values = np.moveaxis(values, self.channel_axis, 0)
        values = values.reshape(-1, *window.shape)
        valid = np.ones(window.shape, bool)
        if np.ma.is_masked(values):
            valid &= ~np.ma.getmaskarray(values).any(axis=0)
        values = np.ma.getdata(values)
        if values.dtype.kind == "f":
            valid &= np.isfinite(values).all(axis=0)
        if self.mask is not None:
            kept = load(self.mask[in_mask])
            valid &= np.nan_to_num(kept.reshape(kept.shape[-self.spatial_dims :])) != 0
        return Pixels(values, valid)


def _checked_channel_axis(shape: tuple[int, ...], axis: int | None, dims: int | None) -> int | None:
    if axis is None:
        if len(shape) > 2 and shape[-1] in (3, 4) and dims != 3:
            raise ValueError(
                f"The image has shape {shape}, which looks like colour. Pass channel_axis=-1 if it "
                "is, or spatial_dims=3 if it is a narrow volume."
            )
        return None
    if not -len(shape) <= operator.index(axis) < len(shape):
        raise ValueError(f"channel_axis is {axis}, but the image has only {len(shape)} axes.")
    if shape[axis] > MAX_CHANNELS:
        raise ValueError(
            f"channel_axis={axis} gives {shape[axis]} channels, and the limit is {MAX_CHANNELS}. "
            f"Check that it names the right axis of {shape}."
        )
    return axis % len(shape)


def _checked_spacing(spacing: object, dims: int, axes: int) -> tuple[float, ...] | None:
    if spacing is None:
        return None
    sizes = np.abs(np.asarray(spacing, float))
    sizes = np.full(dims, sizes) if sizes.ndim == 0 else sizes
    fits = sizes.ndim == 1 and dims <= len(sizes) <= axes
    if not (fits and (np.isfinite(sizes) & (sizes > 0))[-dims:].all()):
        raise ValueError(
            f"spacing must be one positive number, or one for each of the {dims} spatial axes, "
            f"not {spacing!r}."
        )
    return tuple(sizes[-dims:].tolist())


def _checked_mask(mask: object, shape: tuple[int, ...]) -> Array | None:
    if mask is None:
        return None
    array = as_array(mask, "mask")
    pairs = itertools.zip_longest(array.shape[::-1], shape[::-1], fillvalue=1)
    if array.ndim < 2 or any(own not in (1, other) for own, other in pairs):
        raise ValueError(f"The mask has shape {array.shape}, but the image has shape {shape}.")
    return array
