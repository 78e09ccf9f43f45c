"""Painted pixels, kept sparse so that their cost does not grow with the image."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from napari_texseg.pipeline.limits import MAX_CLASS_ID, MAX_CLASSES, MAX_PAINTED
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.source import as_array, load
from napari_texseg.stages.block import Bytes, Triple

_SLAB = 2**24  # pixels of a label image that are scanned at once
_STRETCH = 8192


@dataclass(frozen=True, eq=False)
class Strokes:
    """Positions in a flattened image, ascending, and the label at each."""

    positions: np.ndarray
    labels: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(0, np.intp), np.zeros(0, np.uint32))

    @classmethod
    def at(cls, positions: np.ndarray, labels: np.ndarray) -> Self:
        """Strokes from positions in any order. Where one repeats, its first label holds."""
        if (np.diff(positions) <= 0).any():
            positions, first = np.unique(positions, return_index=True)
            labels = labels[first]
        return cls(positions, _checked(labels))

    @classmethod
    def of(cls, labels: object, shape: tuple[int, ...]) -> Self:
        """The strokes in a label image, where 0 is unpainted."""
        array = as_array(labels, "labels")
        if [n for n in array.shape if n != 1] != [n for n in shape if n != 1]:
            raise ValueError(
                f"The labels have shape {tuple(array.shape)}, but the image has shape {shape}. "
                "They must be the same, without the channels."
            )
        positions, values = list[np.ndarray](), []
        for start, index in _slabs(tuple(array.shape)):
            slab = np.ma.filled(load(array[index]), 0).ravel()
            painted = _nonzero(slab)
            if len(painted) + sum(map(len, positions)) > MAX_PAINTED:
                raise ValueError(
                    f"More than {MAX_PAINTED:,} pixels are painted. Paint a few strokes on each "
                    "class, or crop the labels."
                )
            positions.append(painted + start)
            values.append(_checked(slab[painted]))
        return cls(np.concatenate(positions), np.concatenate(values))

    def __len__(self) -> int:
        return len(self.positions)

    @cached_property
    def ids(self) -> tuple[int, ...]:
        changes = np.diff(self.labels, prepend=np.uint32(0)) != 0
        ids = np.unique(self.labels[changes])
        if len(ids) > MAX_CLASSES:
            raise ValueError(
                f"The labels hold {len(ids)} classes, and the limit is {MAX_CLASSES}. "
                "Give all regions of one texture the same label."
            )
        return tuple(ids.tolist())

    def planes(self, extent: Triple) -> list[int]:
        """The planes that are painted."""
        planes = self.positions // math.prod(extent)
        return list(planes[np.diff(planes, prepend=-1) != 0].tolist())

    def on(self, plane: int, extent: Triple) -> Self:
        """One plane's strokes, with positions within that plane."""
        size = math.prod(extent)
        part = slice(*np.searchsorted(self.positions, [plane * size, (plane + 1) * size]))
        return type(self)(self.positions[part] - plane * size, self.labels[part])

    def draw(self, plane: int, extent: Triple, window: Window, ids: tuple[int, ...]) -> Bytes:
        """A window of a plane: 0 where nothing is painted, else 1 + the label's index in `ids`."""
        strokes, drawing = self.on(plane, extent), np.zeros(window.shape, np.uint8)
        positions, labels = strokes.positions, strokes.labels
        if window.shape != extent:
            ends = np.ravel_multi_index(np.c_[window.start, np.subtract(window.stop, 1)], extent)
            near = slice(*np.searchsorted(positions, np.add(ends, (0, 1))))
            points = np.stack(np.unravel_index(positions[near], extent), axis=1) - window.start
            inside = ((points >= 0) & (points < window.shape)).all(axis=1)
            positions = np.ravel_multi_index(tuple(points[inside].T), window.shape)
            labels = labels[near][inside]
        drawing.ravel()[positions] = 1 + np.searchsorted(np.array(ids, np.uint32), labels)
        return drawing


def _nonzero(values: np.ndarray) -> np.ndarray:
    """Like `np.flatnonzero`, but it skips the long blank stretches between strokes quickly."""
    whole = len(values) // _STRETCH * _STRETCH
    words = values[:whole].view(np.uint64).reshape(-1, _STRETCH * values.itemsize // 8)
    used = np.flatnonzero(words.max(axis=1))
    if 4 * len(used) > len(words):
        return np.flatnonzero(values != 0)
    stretches, within = np.nonzero(values[:whole].reshape(-1, _STRETCH)[used] != 0)
    return np.r_[used[stretches] * _STRETCH + within, whole + np.flatnonzero(values[whole:] != 0)]


def _checked(labels: np.ndarray) -> np.ndarray:
    if labels.dtype.kind == "f" and not (labels == np.round(labels)).all():
        raise ValueError(
            "The labels must be whole numbers: 0 for unpainted, and one for each class."
        )
    if len(labels) and not 0 <= labels.min().item() <= labels.max().item() <= MAX_CLASS_ID:
        raise ValueError(
            f"The labels run from {labels.min()} to {labels.max()}. Use 0 for unpainted, and "
            f"numbers from 1 to {MAX_CLASS_ID} for classes; none may be negative."
        )
    return labels.astype(np.uint32, copy=False)


def _slabs(shape: tuple[int, ...]) -> list[tuple[int, tuple[int | slice, ...]]]:
    """Consecutive pieces of an array: where each starts when flattened, and its index."""
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= _SLAB)
    stride = math.prod(shape[axis + 1 :])
    step = _SLAB // stride
    return [
        ((number * shape[axis] + row) * stride, (*outer, slice(row, row + step)))
        for number, outer in enumerate(np.ndindex(shape[:axis]))
        for row in range(0, shape[axis], step)
    ]
