"""How a task reads its window of a dask array, without asking a scheduler for more tasks.

It computes the window itself. Only chunks that a cluster holds must be brought to it.
"""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import dask.array as da
import numpy as np
from dask.task_spec import Task, TaskRef

from napari_texseg.pipeline.places import Place
from napari_texseg.pipeline.source import Array, Index, Source

Chunks = dict[tuple[Any, ...], np.ndarray]
"""Values by their keys in the graph."""


class HeldChunks:
    """Those of a source's pixels and mask that are persisted on a cluster."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._arrays = [
            array if _persisted(array) else None for array in (source.data, source.mask)
        ]
        self.arrays = [array for array in self._arrays if array is not None]

    def under(self, places: Iterable[Place]) -> Task:
        """A task's argument, which becomes the `Chunks` that these places overlap."""
        keys = {
            key
            for place in places
            for array, index in zip(
                self._arrays, self._source.stored_at(place.plane, place.window), strict=True
            )
            if array is not None
            for key in _keys(array, index)
        }
        return Task(None, _by_key, tuple(keys), *map(TaskRef, keys))


def local(source: Source, chunks: Chunks) -> Source:
    """The source as a task reads it."""

    def inline(array: Array) -> Array:
        if not isinstance(array, da.Array):
            return array
        if any(key[0] == array.name for key in chunks):
            array = da.Array(chunks, array.name, array.chunks, array.dtype)
        return _Inline(array, array.shape)

    return replace(source, data=inline(source.data), mask=inline(source.mask))


@dataclass(frozen=True)
class _Inline:
    array: da.Array
    shape: tuple[int, ...]

    def __getitem__(self, index: Index) -> np.ndarray:
        return np.asanyarray(self.array[index].compute(scheduler="synchronous"))


def _by_key(keys: tuple[Any, ...], *values: np.ndarray) -> Chunks:
    return dict(zip(keys, values, strict=True))


def _keys(array: da.Array, index: Index) -> Iterator[tuple[Any, ...]]:
    ends = (
        np.searchsorted(np.cumsum(sizes), (at.start, at.stop - 1), "right").tolist()
        for sizes, at in zip(array.chunks, index, strict=True)
    )
    return itertools.product([array.name], *(range(first, last + 1) for first, last in ends))


def _persisted(array: Array) -> bool:
    layers = array.dask.layers.values() if isinstance(array, da.Array) else ()
    stored = (layer for layer in layers if layer.is_materialized())
    return any(isinstance(task, TaskRef) for layer in stored for task in layer.values())
