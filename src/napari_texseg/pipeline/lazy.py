"""A job's tiles as dask tasks, for lazy results and for clusters.

The graph holds the job, one survey for each plane, and one task for each tile. A task reads its
own window. Were the input's chunks in the graph, dask would load them all while a survey runs.
"""

from __future__ import annotations

import contextlib
import math
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import dask
import dask.array as da
import dask.threaded
import numpy as np
from dask.core import flatten
from dask.highlevelgraph import HighLevelGraph
from dask.task_spec import DataNode, Task, TaskRef

from napari_texseg.pipeline.chunks import Chunks, HeldChunks, local
from napari_texseg.pipeline.job import Job, Step, last
from napari_texseg.pipeline.places import Place, Window, cell_of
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
_queue = threading.Lock()  # two tiles that each held half of their turns would wait for ever
# With its halo on all six sides, a tile inside a volume is so large that it goes alone.
_HEAVY_PIXELS = 2**25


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
    source, tiling, token = job.source, job.tiling, uuid.uuid4().hex
    work, held = _Work(job, take, tiling.shape(tile)), HeldChunks(source)
    shared = f"texseg-job-{token}"
    given = dask.delayed(DataNode(shared, work), name=shared, traverse=False)

    def layer(name: str, counts: tuple[int, ...], call: Callable[..., tuple[Any, ...]]) -> da.Array:
        """One task for each position in a grid. `call` gives its function and arguments."""
        name = f"texseg-{name}-{token}"
        tasks: dict[Any, Task] = {
            (name, *at): Task((name, *at), *call(at)) for at in np.ndindex(counts)
        }
        graph = HighLevelGraph.from_collections(name, tasks, [given, *held.arrays])
        return da.Array(graph, name, (1,) * len(counts), object, shape=counts)

    def survey(at: tuple[int, ...]) -> tuple[Any, ...]:
        plane = work.plane(at)
        sampled: Task | Chunks = held.under(tiling.sample([plane])) if held.arrays else {}
        return _Work.survey, TaskRef(shared), plane, sampled

    dims = source.spatial_dims
    sizes = (*(1,) * len(source.leading), *work.shape[-dims:])
    grid = da.core.normalize_chunks(sizes, source.shape)
    counts = tuple(map(len, grid))
    if held.arrays:
        chunks = layer("chunks", counts, lambda at: (dict, held.under([work.place(at)])))
    else:
        nothing: np.ndarray = np.empty((0,) * len(grid), object)
        chunks = da.map_blocks(dict, chunks=grid, meta=nothing)
    return da.map_blocks(
        _Work.tile,
        given,
        layer("survey", (*source.leading, *(1,) * dims), survey),
        chunks,
        name=f"texseg-tile-{token}",
        chunks=(*((n,) for n in extra), *grid),
        new_axis=list(range(len(extra))),
        meta=np.empty((0,) * (len(extra) + len(grid)), dtype),
    )


@dataclass(frozen=True)
class _Work:
    """What all tasks share. It goes to each worker once."""

    job: Job
    take: Take[Any]
    shape: Triple  # of a tile

    def plane(self, position: tuple[int, ...]) -> int:
        leading = self.job.source.leading
        return int(np.ravel_multi_index(position[: len(leading)], leading)) if leading else 0

    def place(self, position: tuple[int, ...]) -> Place:
        """Of the tile at this position in the grid of all tiles."""
        source = self.job.source
        core = cell_of(source.extent, self.shape, (0, *position[-source.spatial_dims :])[-3:])
        return self.job.tiling.place(self.plane(position), core)

    def survey(self, plane: int, chunks: Chunks) -> Survey:
        if self.job.surveys_itself(self.shape):
            return Survey()
        with _turn(1):
            return self.job.reading(local(self.job.source, chunks)).survey(plane)

    def tile(self, survey: Survey, chunks: Chunks, block_id: tuple[int, ...]) -> object:
        job = self.job.reading(local(self.job.source, chunks))
        place = self.place(block_id[-len(job.source.shape) :])
        with _turn(_AT_ONCE if math.prod(place.window.shape) > _HEAVY_PIXELS else 1):
            return self.take(
                job, place.plane, place.core, job.steps(place.plane, place.core, survey)
            )


@contextlib.contextmanager
def _turn(count: int) -> Iterator[None]:
    with contextlib.ExitStack() as held:
        with _queue:
            for _ in range(count):
                held.enter_context(_turns)
        yield
