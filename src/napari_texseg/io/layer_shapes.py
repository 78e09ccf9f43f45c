"""The shapes of a Shapes layer: their classes, and the pixels that they cover."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from skimage import draw

from napari_texseg.io.layer_grid import Mapping, inside, nearest

if TYPE_CHECKING:
    from napari.layers import Shapes

CLASS = "class"
"""The feature that holds each shape's class."""

_LINES = ("line", "path")
_FLAT = 1e-3  # coordinates that differ less lie in one slice


@dataclass(frozen=True)
class Shape:
    kind: str
    vertices: np.ndarray
    width: float
    label: int

    def along(self, axes: list[int]) -> Shape:
        return replace(self, vertices=self.vertices[:, axes])

    def pixels(self, mapping: Mapping, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels, (n, axes), of an image of `shape` that it covers. Some may repeat."""
        vertices = self.vertices
        if self.kind in _LINES:
            outlines = list(_ribbon(vertices, self.width, _drawing_plane(vertices, mapping)))
            # However thin it is drawn, a line covers the pixels that it runs through.
            spine = [_line(*ends, shape) for ends in itertools.pairwise(mapping(vertices))]
        else:
            outlines = [_ellipse(vertices) if self.kind == "ellipse" else vertices]
            spine = []
        parts = [_filled(mapping(outline), shape) for outline in outlines] + spine
        pixels = np.concatenate([np.zeros((0, len(shape)), np.intp), *parts])
        if not len(pixels) and np.ptp(mapping(vertices), axis=0).max() < 2:
            pixels = nearest(mapping(vertices).mean(axis=0, keepdims=True))
        return np.asarray(pixels[inside(pixels, shape)])


def shapes_of(layer: Shapes) -> list[Shape]:
    """The layer's shapes that have a class, the top one first."""
    columns = layer.shape_type, layer.data, layer.edge_width, shape_classes(layer)[0]
    shapes = [
        Shape(kind, np.array(vertices, float), float(width), label)
        for kind, vertices, width, label in zip(*columns, strict=False)
    ]
    order = np.argsort(layer.z_index[: len(shapes)], kind="stable")[::-1]
    return [shapes[index] for index in order if shapes[index].label]


def shape_classes(layer: Shapes) -> tuple[list[int], dict[int, str]]:
    """Each shape's class id, or 0 if it has none, and the names of classes given as text.

    The feature "class" decides. Without it, shapes of one colour are one class, and if all look
    alike, each is a class of its own.
    """
    if CLASS not in layer.features:
        colours = [tuple(rgba) for rgba in np.hstack([layer.face_color, layer.edge_color])]
        kinds = list(dict.fromkeys(colours))
        if len(kinds) == 1:
            return list(range(1, len(colours) + 1)), {}
        return [1 + kinds.index(colour) for colour in colours], {}
    column = layer.features[CLASS]
    values = column.astype(object).where(column.notna(), 0).tolist()
    texts = {value for value in values if isinstance(value, str) and value}
    if not all(text.isdecimal() for text in texts):
        ids = {text: number for number, text in enumerate(sorted(texts), 1)}
        return [ids.get(value, 0) for value in values], {id_: text for text, id_ in ids.items()}
    numbers = [float(value or 0) for value in values]
    if any(number < 0 or number % 1 for number in numbers):
        raise ValueError(f'The "{CLASS}" of each shape must be a name or a positive whole number.')
    return [int(number) for number in numbers], {}


def _drawing_plane(vertices: np.ndarray, mapping: Mapping) -> np.ndarray:
    """The two axes that were on screen when a line was drawn.

    They are those that it runs along. If that is only one, the other is where it lies between
    pixels, as the mouse leaves it, and not on a slice.
    """
    first = mapping(vertices[0])
    between = np.abs(first - np.round(first)) > _FLAT
    return np.lexsort((between, np.ptp(vertices, axis=0) > _FLAT))[-2:]


def _circle(count: int) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _ellipse(corners: np.ndarray) -> np.ndarray:
    return np.asarray(corners.mean(axis=0) + _circle(100) @ np.diff(corners[:3], axis=0) / 2)


def _ribbon(vertices: np.ndarray, width: float, plane: np.ndarray) -> Iterator[np.ndarray]:
    """Flat outlines that make up a wide line: its segments, and the joints between them."""
    radii = np.eye(vertices.shape[1])[plane] * width / 2
    for start, stop in itertools.pairwise(vertices):
        along = (stop - start)[plane]
        if length := np.hypot(*along):
            side = np.array([-along[1], along[0]]) / length @ radii
            yield np.array([start - side, start + side, stop + side, stop - side])
    yield from vertices[1:-1, None] + _circle(16) @ radii


def _line(start: np.ndarray, stop: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    count = min(int(np.abs(stop - start).max()) + 2, 16 * max(shape))
    return nearest(np.linspace(start, stop, count))


def _filled(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels whose centres lie within a flat outline, in whichever plane it lies."""
    spans = np.ptp(outline, axis=0)
    plane = np.sort(np.argsort(spans, kind="stable")[-2:])
    if spans[plane].min() < _FLAT:
        return np.zeros((0, len(shape)), np.intp)
    flat = np.round(outline[:, plane], 4)
    found = np.stack(draw.polygon(flat[:, 0], flat[:, 1], np.take(shape, plane)), axis=1)
    if len(shape) == 2:
        return found
    centre = outline.mean(axis=0)
    slopes = np.linalg.lstsq(flat - centre[plane], outline - centre)[0]
    return nearest(centre + (found - centre[plane]) @ slopes)
