"""The part of some layers that a single stage works on: as much as is safe to hold in memory."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer

from napari_texseg.api.inputs import Reading
from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.io.layer_grid import Grid, nearest
from napari_texseg.io.layers import layer_source, own_channel_axis
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.source import Source, load
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.block import triple
from napari_texseg.viewer.outputs import mark_of
from napari_texseg.viewer.placement import Placement

MOST_PIXELS = 2**24
MOST_VALUES = 2**28  # pixels times planes: 1 GB of float32


@dataclass(frozen=True, eq=False)
class Excerpt:
    """It is taken from the layers at once, and its pixels are read later on any thread."""

    source: Source  # all of the layers
    box: tuple[slice, ...]  # the part, along the axes of `source.shape`
    grid: Grid  # of the first layer, without any axis of planes
    channel_axis: int | None  # of the grid
    placement: Placement  # of the part
    names: tuple[str, ...]  # of the channels
    origin: dict[str, object]  # what the first layer's mark says, if it is an output

    @classmethod
    def of(
        cls,
        viewer: ViewerModel,
        layers: Sequence[Image],
        *,
        single: bool = False,
        stacked: bool = False,
        level: int = 0,
        mask: Layer | None = None,
    ) -> Self:
        """All of the layers if they are small and in memory, else the plane in view.

        `single` asks for one plane or volume. `stacked` says that the first axis holds planes of
        features or probabilities, as in our own outputs.
        """
        first, mark = layers[0], mark_of(layers[0])
        grid = Grid.of(first, level)
        if "planes" in mark or (stacked and not first.rgb):
            source, axis = _stacked_source(layers, level), mark.get("channel_axis")
            grid = grid.along(list(range(1, grid.ndim)))
            placement = replace(Placement.of(first, level).without_first_axis(), channel_axis=axis)
        else:
            source = layer_source(layers, level=level, mask=mask)
            axis = own_channel_axis(grid, source)
            placement = Placement.of(first, level, axis)
        plain = [each for each in range(grid.ndim) if each != axis]
        point = np.array(viewer.dims.point[-grid.ndim :]) - grid.offset
        box = _box(source, nearest(np.linalg.solve(grid.linear, point))[plain], single)
        start = np.zeros(grid.ndim)
        start[plain] = [part.start for part in box]
        names = [name for layer in layers for name in _channel_names(layer, len(plain))]
        if len(names) != source.channels:
            names = [f"channel {number}" for number in range(source.channels)]
        return cls(source, box, grid, axis, placement.shifted(start), tuple(names), dict(mark))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(part.stop - part.start for part in self.box)

    @property
    def reading(self) -> Reading:
        return {"spatial_dims": self.source.spatial_dims, "spacing": self.source.pixel_size}

    @property
    def note(self) -> str:
        return "" if self.shape == self.source.shape else "Only the part in view was used."

    @property
    def planes(self) -> list[int]:
        """Which of the source's planes it holds."""
        leading = self.source.leading
        return np.ravel(np.reshape(self.source.planes, leading)[self.box[: len(leading)]]).tolist()

    @property
    def window(self) -> Window:
        """What it holds of each of those planes."""
        box = (slice(0, 1), *self.box[-self.source.spatial_dims :])[-3:]
        return Window(triple([part.start for part in box]), triple([part.stop for part in box]))

    def values(self) -> np.ndarray:
        """The pixels, with the channels first; masked where they are not valid."""
        self.check_room(self.source.channels)
        parts = [self.source.read(plane, self.window) for plane in self.planes]
        values = np.stack([part.values for part in parts], 1) if parts[1:] else parts[0].values
        values = values.reshape(-1, *self.shape)
        valid = np.reshape([part.valid for part in parts], self.shape)
        return (
            values if valid.all() else np.ma.array(values, mask=~valid[None].repeat(len(values), 0))
        )

    def check_room(self, planes: int) -> None:
        if planes * math.prod(self.shape) > MOST_VALUES:
            raise ValueError(
                f"{planes} planes of this size would need too much memory. Ask for fewer, crop the "
                "image, or use Segment, which works tile by tile."
            )

    def strokes(self, drawing: Drawing) -> Strokes:
        """What is drawn anywhere on the source."""
        return _under(drawing, self.grid, self.channel_axis)

    def labels(self, drawing: Drawing) -> np.ndarray:
        """What is drawn on the part, as a label image."""
        box = list(self.box)
        if self.channel_axis is not None:
            box.insert(self.channel_axis, slice(0, 1))
        elif drawing.labels is not None and drawing.grid.covers(self.grid):
            return np.array(load(drawing.labels[self.box]))  # a lazy truth is not read whole
        strokes = _under(drawing, self.grid.cut(tuple(box)), self.channel_axis)
        labels = np.zeros(self.shape, np.uint32)
        labels.ravel()[strokes.positions] = strokes.labels
        return labels


def _under(drawing: Drawing, grid: Grid, channel_axis: int | None) -> Strokes:
    strokes, notes = drawing.strokes(grid, channel_axis)
    for note in notes:
        warnings.warn(note, stacklevel=1)
    return strokes


def _stacked_source(layers: Sequence[Image], level: int) -> Source:
    first, mark = layers[0], mark_of(layers[0])
    if first.ndim < 3:
        raise ValueError(
            f"{first.name} is a single plane. Choose a layer with one plane for each class along "
            "its first axis."
        )
    source = layer_source(layers, level=level, channel_axis=0)
    data, axis = source.data, mark.get("channel_axis")
    if axis is not None:  # the one thick slice that spans the image's channels
        data = data[(slice(None),) * (axis + 1) + (0,)]
    if "reading" in mark:
        return Source.of(data, channel_axis=0, **mark["reading"])
    return source


def _box(source: Source, view: np.ndarray, single: bool) -> tuple[slice, ...]:
    shape = source.shape
    lazy = source.lazy or isinstance(source.data, np.memmap)
    choices = 0, len(source.leading), len(shape) - 2  # how many axes to fix at the view
    for fixed in choices[2 if lazy else single :]:
        if math.prod(shape[fixed:]) <= MOST_PIXELS:
            at = np.clip(view, 0, np.subtract(shape, 1)).tolist()
            one = [slice(index, index + 1) for index in at]
            return (*one[:fixed], *(slice(0, size) for size in shape[fixed:]))
    raise ValueError(
        f"A plane of {shape[-2]} x {shape[-1]} pixels is too large to hold at once. Choose a "
        "coarser level, crop the image, or use Segment, which works tile by tile."
    )


def _channel_names(layer: Image, plain_axes: int) -> list[str]:
    if planes := mark_of(layer).get("planes"):
        return list(planes)
    if layer.rgb:
        return [f"{layer.name}, {colour}" for colour in ("red", "green", "blue")]
    count = math.prod(layer.level_shapes[0][:-plain_axes])
    return [layer.name] if count == 1 else [f"{layer.name}, {n}" for n in range(min(count, 999))]
