"""napari layers as the pipeline's sources, strokes and masks. napari itself is not imported."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from napari_texseg.io.layer_drawing import Drawing, level_data
from napari_texseg.io.layer_file import file_axes
from napari_texseg.io.layer_grid import Grid
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.source import Array, Source
from napari_texseg.pipeline.strokes import Strokes

if TYPE_CHECKING:
    from napari.layers import Image, Layer

READING = "texseg_reading"
"""Under this key, a layer's metadata may override its `axes`, its `pixel_size` and its `unit`."""

_ROLES = {
    **dict.fromkeys(("c", "ch", "channel", "channels", "s"), "C"),
    **dict.fromkeys(("t", "time", "frame", "frames", "p", "position", "series"), "T"),
    **dict.fromkeys(("z", "depth", "slice", "slices"), "Z"),
}


def is_layer(value: object) -> bool:
    return hasattr(value, "data_to_world") and hasattr(value, "data")


def layer_source(
    image: Image | Sequence[Image],
    *,
    cache: Cache | None = None,
    level: int = 0,
    channel_axis: int | None = None,
    spatial_dims: int | None = None,
    spacing: object = None,
    unit: str | None = None,
    mask: object = None,
) -> Source:
    """An Image layer as a source. Further layers, and their extra leading axes, add channels.

    Whatever the options leave open is taken from the first layer: see `layer_axes`. The `mask`
    may be an array or a layer.
    """
    layers: Sequence[Image] = image if isinstance(image, list | tuple) else [image]
    first, *others = layers
    if not hasattr(first, "level_shapes"):
        raise TypeError(f"{first.name} is not an Image layer. Choose the image to segment.")
    grid, data = Grid.of(first, level), level_data(first, level)
    channel_axis, spatial_dims = _reading(first, channel_axis, spatial_dims)
    plain = without_channels(grid, channel_axis)
    if spacing is None and spatial_dims in (2, 3) and spatial_dims <= plain.ndim:
        steps, unit = pixel_steps(first, channel_axis, spatial_dims, level)
        sizes = np.linalg.norm(steps, axis=0)
        if unit or first.multiscale or not np.allclose(sizes, 1):
            spacing = [float(f"{size:.12g}") for size in sizes]  # less a rotation's rounding errors
    if is_layer(mask):
        mask = layer_mask(mask, first, channel_axis, level)
    if others:
        own = data[..., :3] if getattr(first, "rgb", False) else data
        data, channel_axis = _joined(own, channel_axis, others, plain, level)
    return Source.of(
        data,
        channel_axis=channel_axis,
        spatial_dims=spatial_dims,
        spacing=spacing,
        unit=unit,
        mask=mask,
        cache=cache,
    )


def layer_strokes(drawing: Layer, image: Image, source: Source, level: int = 0) -> Strokes:
    """The pixels of the image's `source` that lie under a Labels or Shapes layer on screen."""
    grid = Grid.of(image, level)
    strokes, notes = Drawing.of(drawing).strokes(grid, own_channel_axis(grid, source))
    for note in notes:
        warnings.warn(note, stacklevel=4)
    return strokes


def layer_mask(mask: Layer, image: Image, channel_axis: int | None = None, level: int = 0) -> Array:
    """Nonzero on the image's pixels that lie under a Labels, Shapes or Image layer on screen."""
    return Drawing.of(mask).mask(Grid.of(image, level), channel_axis)


def layer_axes(layer: Image) -> str:
    """How a layer's axes are read: C for channels, Z for depth, T for separate planes, then YX.

    The layer's axis labels, units or `metadata["axes"]` decide, and else its file. An unnamed
    axis next to the planes is depth, as it is for arrays.
    """
    if len(chosen := layer.metadata.get(READING, {}).get("axes", "")) == layer.ndim:
        return str(chosen)
    named = layer.metadata.get("axes")
    names = named if isinstance(named, str) else getattr(layer.data, "dims", ())
    names = names or [axis.name for axis in file_axes(layer)]
    names = names[: layer.ndim] if len(names) >= layer.ndim else [""] * layer.ndim
    roles = [
        _ROLES.get(str(label).lower())
        or _ROLES.get(str(name).lower())
        or ("T" if unit.is_compatible_with("second") else "")
        for label, name, unit in zip(layer.axis_labels, names, layer.units, strict=True)
    ]
    colour = getattr(layer, "rgb", False)
    channel_axis = roles.index("C") if "C" in roles and not colour and layer.ndim > 2 else None
    others = [role for axis, role in enumerate(roles) if axis != channel_axis]
    depth = len(others) > 2 and others[-3] in ("Z", "")
    return axes_of(layer.ndim, channel_axis, 3 if depth else 2)


def pixel_steps(
    layer: Image, channel_axis: int | None, dims: int, level: int = 0
) -> tuple[np.ndarray, str | None]:
    """One pixel's step along each spatial axis, as columns, and their unit if it is known."""
    grid, full = (without_channels(Grid.of(layer, at), channel_axis) for at in (level, 0))
    given = layer.metadata.get(READING, {})
    sizes, unit = given.get("pixel_size"), given.get("unit")
    if not sizes and full.steps(dims)[1] is None and np.allclose(np.abs(layer.scale), 1):
        axes = [axis for at, axis in enumerate(file_axes(layer)) if at != channel_axis][-dims:]
        if axes and all(axis.step and axis.name in "zyx" for axis in axes):
            sizes, unit = [axis.step for axis in axes], axes[-1].unit
    if not sizes:
        return grid.steps(dims)
    sizes = [*sizes[:1] * dims, *sizes][-dims:]
    return np.diag(np.divide(full.shape, grid.shape)[-dims:] * sizes), unit


def axes_of(ndim: int, channel_axis: int | None, spatial_dims: int) -> str:
    """The letters of `layer_axes` for these options."""
    channels = channel_axis is not None and channel_axis < ndim
    letters = list("ZYX"[-spatial_dims:].rjust(ndim - channels, "T"))
    if channel_axis is not None and channels:
        letters.insert(channel_axis, "C")
    return "".join(letters)


def own_channel_axis(grid: Grid, source: Source) -> int | None:
    """Which axis of a layer holds the channels of its source. An RGB layer has no such axis."""
    return source.channel_axis if grid.ndim > len(source.shape) else None


def without_channels(grid: Grid, channel_axis: int | None) -> Grid:
    return grid.along([axis for axis in range(grid.ndim) if axis != channel_axis])


def _reading(layer: Image, channel_axis: int | None, dims: int | None) -> tuple[int | None, int]:
    colour, axes = getattr(layer, "rgb", False), layer_axes(layer)
    count = layer.ndim + colour
    if channel_axis is not None and -count <= channel_axis < 0:
        channel_axis += count
    if colour and channel_axis not in (None, layer.ndim):
        raise ValueError(f"{layer.name} is an RGB layer, so its colours are its channels.")
    if channel_axis is None and (colour or "C" in axes):
        channel_axis = layer.ndim if colour else axes.index("C")
    others = [letter for axis, letter in enumerate(axes) if axis != channel_axis]
    return channel_axis, dims if dims is not None else 3 if "Z" in others[-3:-2] else 2


def _joined(
    data: Array, axis: int | None, others: Sequence[Image], grid: Grid, level: int
) -> tuple[Array, int]:
    """The channels of all the layers, along the axis that holds the first one's."""
    parts = [(data, axis), *(_channels(layer, grid, level) for layer in others)]
    if not all(isinstance(part, np.ndarray) for part, _ in parts):
        import dask.array  # slow to load, and seldom needed

        parts = [(dask.array.asarray(part), where) for part, where in parts]
    planes: list[Any] = []
    for part, where in parts:
        part = part if where is None else np.moveaxis(part, where, 0)
        extra = max(part.ndim - grid.ndim, where is not None)
        shape = (1,) * (grid.ndim + extra - part.ndim) + part.shape[extra:]
        part = part.reshape(math.prod(part.shape[:extra]), *shape)
        planes.append(np.broadcast_to(part, (len(part), *grid.shape)))
    return np.moveaxis(np.concatenate(planes), 0, axis or 0), axis or 0


def _channels(layer: Image, grid: Grid, level: int) -> tuple[Array, int | None]:
    """A further layer's pixels on the grid, and the axis of its colours if it has any."""
    for own in range(len(layer.level_shapes)):
        theirs = Grid.of(layer, own)
        last = list(range(-min(theirs.ndim, grid.ndim), 0))
        if theirs.along(last).covers(grid.along(last)):
            data = level_data(layer, own)
            return (data[..., :3], -1) if getattr(layer, "rgb", False) else (data, None)
    raise ValueError(
        f"{layer.name} cannot serve as a channel: it must have the image's pixels, {grid.shape}"
        f"{f' at level {level}' if level else ''}, with the same scale and position."
    )
