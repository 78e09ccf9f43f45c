"""A job's tiles as dask tasks, for lazy results and for clusters.

The graph holds the job, one survey for each plane, and one task for each tile. A task reads its
own window. Were the input's chunks in the graph, dask would load them all while a survey runs.
"""

from __future__ import annotations

import contextlib
import copy
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar

import dask
import dask.array as da
import dask.threaded
import numpy as np
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from napari_texseg.pipeline.job import Job, Step, last
from napari_texseg.pipeline.places import Window, cell_of
from napari_texseg.pipeline.source import Array
from napari_texseg.stages.block import Triple
from napari_texseg.stages.survey import Survey

if TYPE_CHECKING:
    from distributed import Client

Value = TypeVar("Value")
Take = Callable[[Job, int, Window, Iterator[Step]], Value]
"""Keeps what is wanted of the steps that label one core of one plane."""

# Each tile's kernels use every core, so more tiles at once in a process would only cost memory.
_AT_ONCE = 2
_turns = threading.BoundedSemaphore(_AT_ONCE)


def lazy_labels(job: Job, tile: int | None = None) -> da.Array:
    """`job.labels(tile)`, with one chunk for each tile."""
    return _tiled(job, _labels, tile, job.model.label_dtype)


def lazy_probabilities(job: Job, tile: int | None = None) -> da.Array:
    """`job.probabilities(tile)`, with one chunk for each tile."""
    return _tiled(job, _probabilities, tile, np.dtype(np.float32), len(job.model.classes))


def each_tile(
    job: Job, take: Take[Value], tile: int | None = None, client: Client | None = None
) -> Iterator[Value]:
    """What `take` keeps of each tile, in any order; on this machine, or on a client's cluster."""
    tiles = _tiled(job, take, tile, np.dtype(object))
    keys = list(flatten(tiles.__dask_keys__()))
    if client is None:
        for first in range(0, len(keys), 2 * _AT_ONCE):
            some = keys[first : first + 2 * _AT_ONCE]
            yield from dask.threaded.get(tiles.dask.cull(set(some)), some)
    else:
        from distributed import as_completed

        for future in as_completed(client.get(tiles.dask, keys, sync=False), loop=client.loop):
            yield future.result()


def _labels(job: Job, plane: int, core: Window, steps: Iterator[Step]) -> np.ndarray:
    return np.expand_dims(last(steps).labels, tuple(range(len(job.source.leading))))


def _probabilities(job: Job, plane: int, core: Window, steps: Iterator[Step]) -> np.ndarray:
    return np.expand_dims(last(steps).probabilities, tuple(range(1, 1 + len(job.source.leading))))


def _tiled(job: Job, take: Take[Any], tile: int | None, dtype: np.dtype, *extra: int) -> da.Array:
    """An array of what `take` gives for each tile, whose first axes have the `extra` sizes."""
    source, token = job.source, uuid.uuid4().hex
    work = _Work.of(job, take, job.tiling.shape(tile))
    shared, name = f"texseg-job-{token}", f"texseg-survey-{token}"
    tasks: dict[Any, Task] = {
        (name, *index): Task((name, *index), _Work.survey, TaskRef(shared), plane)
        for plane, index in enumerate(np.ndindex(source.leading))
    }
    given = dask.delayed(DataNode(shared, work), name=shared, traverse=False)
    graph = HighLevelGraph.from_collections(name, tasks, [given])
    surveys = da.Array(graph, name, (1,) * len(source.leading), object, shape=source.leading)
    shape = (*extra, *source.shape)
    sizes = (*extra, *surveys.chunksize, *work.shape[-source.spatial_dims :])
    return da.map_blocks(
        _Work.tile,
        given,
        surveys,
        name=f"texseg-tile-{token}",
        chunks=da.core.normalize_chunks(sizes, shape),
        new_axis=[*range(len(extra)), *range(len(extra) + surveys.ndim, len(shape))],
        meta=np.empty((0,) * len(shape), dtype),
    )


@dataclass(frozen=True)
class _Work:
    """What all tasks share. It goes to each worker once."""

    job: Job
    take: Take[Any]
    shape: Triple  # of a tile
    persisted: bool

    @classmethod
    def of(cls, job: Job, take: Take[Any], shape: Triple) -> _Work:
        source, job = job.source, copy.copy(job)
        persisted = _persisted(source.data) or _persisted(source.mask)
        if not persisted:
            job.source = replace(source, data=_inline(source.data), mask=_inline(source.mask))
        return cls(job, take, shape, persisted)

    def survey(self, plane: int) -> Survey:
        if self.job.surveys_itself(self.shape):
            return Survey()
        with self._turn():
            return self.job.survey(plane)

    def tile(self, survey: Survey, block_id: tuple[int, ...]) -> object:
        source = self.job.source
        block, dims = block_id[-len(source.shape) :], source.spatial_dims
        plane = int(np.ravel_multi_index(block[:-dims], source.leading)) if source.leading else 0
        core = cell_of(source.extent, self.shape, (0, *block[-dims:])[-3:])
        with self._turn():
            return self.take(self.job, plane, core, self.job.steps(plane, core, survey))

    def _turn(self) -> contextlib.AbstractContextManager[object]:
        # Reading persisted data is work for the cluster, which waiting threads would starve.
        return contextlib.nullcontext() if self.persisted else _turns


@dataclass(frozen=True)
class _Inline:
    """A dask array whose slices are computed by the thread that asks, not by more tasks."""

    array: da.Array

    def __getitem__(self, index: tuple[slice, ...]) -> np.ndarray:
        return np.asanyarray(self.array[index].compute(scheduler="synchronous"))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.array.shape)

    @property
    def ndim(self) -> int:
        return len(self.shape)


def _inline(array: Array) -> Array:
    return _Inline(array) if isinstance(array, da.Array) else array


def _persisted(array: Array) -> bool:
    """Whether some of a dask array's values are held by a cluster."""
    layers = array.dask.layers.values() if isinstance(array, da.Array) else ()
    stored = (layer for layer in layers if layer.is_materialized())
    return any(isinstance(task, TaskRef) for layer in stored for task in layer.values())
