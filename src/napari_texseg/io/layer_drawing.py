"""What is drawn on a Labels or Shapes layer, carried onto the pixels of an image."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from napari_texseg.io.layer_grid import Grid, inside, nearest
from napari_texseg.io.layer_shapes import Shape, shapes_of
from napari_texseg.pipeline.source import Array, as_array, load
from napari_texseg.pipeline.strokes import Strokes

if TYPE_CHECKING:
    from napari.layers import Layer


@dataclass(frozen=True, eq=False)
class Drawing:
    """It is taken from a layer at once, and read later on any thread."""

    grid: Grid
    labels: Array | None = None
    shapes: tuple[Shape, ...] = ()

    @classmethod
    def of(cls, layer: Layer) -> Self:
        if hasattr(layer, "shape_type"):
            return cls(Grid.of(layer), shapes=tuple(shapes_of(layer)))
        if not hasattr(layer, "level_shapes") or getattr(layer, "rgb", False):
            raise TypeError(f"{layer.name} holds no labels. Use a Labels or a Shapes layer.")
        return cls(Grid.of(layer), level_data(layer, 0))

    def strokes(self, image: Grid, channel_axis: int | None) -> tuple[Strokes, list[str]]:
        """The image's pixels that lie under the drawing on screen, and notes for the user.

        As on screen, a drawing shows on every plane of an axis that it lacks, and it counts
        wherever it lies along an axis that the image lacks, or along the channels.
        """
        own, theirs = self._shared_axes(image, channel_axis)
        target = image.along(theirs)
        if self.labels is None:
            strokes, outside = self._shape_strokes(own, target)
        else:
            strokes, outside = self._label_strokes(own, target)
        notes = [f"{outside} outside the image, and ignored."] if outside else []
        shape = [n for axis, n in enumerate(image.shape) if axis != channel_axis]
        if (planes := math.prod(shape[: -len(theirs)])) > 1 and len(strokes):
            starts = np.arange(planes)[:, None] * math.prod(target.shape)
            strokes = Strokes((starts + strokes.positions).ravel(), np.tile(strokes.labels, planes))
            notes.append(
                "The strokes have fewer axes than the image, so they count on every plane."
            )
        return strokes, notes

    def mask(self, image: Grid, channel_axis: int | None) -> Array:
        """Nonzero under the drawing, on the axes that it shares with the image."""
        own, theirs = self._shared_axes(image, channel_axis)
        target = image.along(theirs)
        if self.labels is not None and self.grid.covers(target):
            return self.labels
        return _Cover(self, own, target)

    def _shared_axes(self, image: Grid, channel_axis: int | None) -> tuple[list[int], list[int]]:
        """Layers are lined up by their last axes."""
        shift = self.grid.ndim - image.ndim
        theirs = [axis for axis in range(max(-shift, 0), image.ndim) if axis != channel_axis]
        if self.grid.ndim == image.ndim - 1 and len(theirs) < 2:  # planes, under trailing channels
            return list(range(self.grid.ndim)), [a for a in range(image.ndim) if a != channel_axis]
        return [axis + shift for axis in theirs], theirs

    def _shape_strokes(self, own: list[int], target: Grid) -> tuple[Strokes, str]:
        mapping = self.grid.along(own).onto(target)
        covered = [shape.along(own).pixels(mapping, target.shape) for shape in self.shapes]
        counts = [len(pixels) for pixels in covered]
        if not covered:
            return Strokes.none(), ""
        positions = np.ravel_multi_index(tuple(np.concatenate(covered).T), target.shape)
        labels = np.repeat([shape.label for shape in self.shapes], counts)
        missed = counts.count(0)
        outside = "One shape is" if missed == 1 else f"{missed} shapes are"
        return Strokes.at(positions, labels), outside if missed else ""

    def _label_strokes(self, own: list[int], target: Grid) -> tuple[Strokes, str]:
        painted = Strokes.of(self.labels, self.grid.shape)
        if not len(painted) or self.grid.covers(target):
            return painted, ""
        pixels = np.stack(np.unravel_index(painted.positions, self.grid.shape), axis=1)[:, own]
        grid = self.grid.along(own)
        forth, back = grid.onto(target), target.onto(grid)
        # Try every image pixel near a painted one, and keep those whose centres it holds.
        reach = np.abs(forth.linear).sum(axis=1) / 2 + 1e-3
        first = np.ceil(forth(pixels) - reach).astype(np.intp)
        positions, labels = [], []
        for move in itertools.product(*(range(int(2 * span) + 1) for span in reach)):
            tried = first + move
            held = inside(tried, target.shape) & (nearest(back(tried)) == pixels).all(axis=1)
            positions.append(np.ravel_multi_index(tuple(tried[held].T), target.shape))
            labels.append(painted.labels[held])
        strokes = Strokes.at(np.concatenate(positions), np.concatenate(labels))
        lost = sorted(set(painted.ids) - set(strokes.ids))
        return strokes, f"Label {lost[0]} is thinner than a pixel or" if lost else ""


@dataclass(frozen=True)
class _Cover:
    """A mask that is worked out for each window that is read, however large the image is."""

    drawing: Drawing
    own: list[int]
    target: Grid
    dtype = np.dtype(bool)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.target.shape

    @property
    def ndim(self) -> int:
        return self.target.ndim

    def __getitem__(self, index: tuple[slice, ...]) -> np.ndarray:
        window, drawing = self.target.cut(index), self.drawing
        grid, covered = drawing.grid.along(self.own), np.zeros(window.shape, bool)
        for shape in drawing.shapes:
            covered[*shape.along(self.own).pixels(grid.onto(window), window.shape).T] = True
        if drawing.labels is not None:
            centres = np.moveaxis(np.indices(window.shape, np.int32), 0, -1)
            pixels = nearest(window.onto(grid)(centres))
            within = inside(pixels, grid.shape)
            if within.any():
                covered[within] = self._painted(pixels[within])
        return covered

    def _painted(self, pixels: np.ndarray) -> np.ndarray:
        start, stop = pixels.min(axis=0), pixels.max(axis=0) + 1
        spans = dict(zip(self.own, map(slice, start, stop), strict=True))
        axes = range(self.drawing.grid.ndim)
        labels: Array = self.drawing.labels
        box = load(labels[tuple(spans.get(axis, slice(None)) for axis in axes)])
        painted = (box != 0).any(axis=tuple(axis for axis in axes if axis not in spans))
        return np.asarray(painted[*(pixels - start).T])


def level_data(layer: Layer, level: int) -> Array:
    """One level of a layer. Taken as an array, a pyramid would silently give its coarsest."""
    return as_array(layer.data[level] if layer.multiscale else layer.data, f"layer {layer.name}")
