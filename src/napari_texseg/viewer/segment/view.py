"""Which part of an image is on screen, and moving the view to another."""

import itertools
import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from napari.components import ViewerModel

from napari_texseg.io.layer_grid import Grid, nearest
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.places import Window, shape_within
from napari_texseg.stages.block import triple
from napari_texseg.viewer.segment.subject import Snapshot

_MOST_TILES = 16  # that looking alone sets off
_PREVIEW = 1024**2
_SNAP = 64  # a preview's edges stay put, and its features cached, while the view shifts a little


class Tile(NamedTuple):
    plane: int
    window: Window


def all_tiles(job: Job) -> list[Tile]:
    return list(itertools.starmap(Tile, itertools.product(job.source.planes, job.tiling.tiles())))


@dataclass(frozen=True)
class View:
    """A box of a source's pixels, on all its axes but the channels. It may be empty."""

    start: tuple[int, ...]
    stop: tuple[int, ...]

    @classmethod
    def of(cls, viewer: ViewerModel, snapshot: Snapshot) -> Self:
        grid, dims, camera = _in_world(viewer, snapshot.grid), viewer.dims, viewer.scene.camera
        centre, reach = np.array(dims.point, float), np.zeros(dims.ndim)
        shown = list(dims.displayed)
        centre[shown] = camera.center[-len(shown) :]
        reach[shown] = np.divide(viewer.canvas.size, 2 * camera.zoom) if len(shown) == 2 else 1e15
        inverse = np.linalg.inv(grid.linear)
        middle = inverse @ (centre[-grid.ndim :] - grid.offset)
        half = np.minimum(np.abs(inverse) @ reach[-grid.ndim :], 1e15)
        ends = np.clip([nearest(middle - half), nearest(middle + half) + 1], 0, grid.shape)
        axes = [axis for axis in range(grid.ndim) if axis != snapshot.channel_axis]
        return cls(*map(tuple, ends[:, axes].tolist()))

    def tiles(self, job: Job) -> list[Tile]:
        """The job's tiles that are in view, from the middle outward."""
        box = self._window(job)

        def distance(window: Window) -> float:
            return math.dist(np.add(window.start, window.stop), np.add(box.start, box.stop))

        windows = [
            window
            for window in job.tiling.tiles()
            if (np.maximum(window.start, box.start) < np.minimum(window.stop, box.stop)).all()
        ]
        tiles = itertools.product(self._planes(job), sorted(windows, key=distance))
        return list(itertools.starmap(Tile, itertools.islice(tiles, _MOST_TILES)))

    def middle(self, job: Job) -> Tile | None:
        """As much of the view as is quick to label: all of a small plane."""
        box, planes, extent = self._window(job), self._planes(job), job.source.extent
        if len(planes) != 1 or min(box.shape) < 1:
            return None
        if job.tiling.small and math.prod(extent) <= 1.5 * _PREVIEW:
            return Tile(planes[0], Window.whole(extent))
        shape = shape_within(box.shape, _PREVIEW)
        start = np.add(box.start, np.subtract(box.shape, shape) // 2)
        snap = triple([1 if size == 1 else _SNAP for size in shape])
        window = Window(triple(start), triple(start + shape))
        return Tile(planes[0], window.grown((0, 0, 0), snap, extent))

    def preview(self, job: Job, tiles: list[Tile]) -> Tile | None:
        """The middle of the view, if labelling that is much quicker than labelling these tiles."""
        if (middle := self.middle(job)) is None:
            return None
        cost = math.prod(job.tiling.place(*middle).window.shape)
        return middle if 1.5 * cost < sum(math.prod(tile.window.shape) for tile in tiles) else None

    def _window(self, job: Job) -> Window:
        dims = job.source.spatial_dims
        return Window(triple((0, *self.start[-dims:])[-3:]), triple((1, *self.stop[-dims:])[-3:]))

    def _planes(self, job: Job) -> list[int]:
        leading = job.source.leading
        index = tuple(map(slice, self.start[: len(leading)], self.stop[: len(leading)]))
        return list(np.arange(math.prod(leading)).reshape(leading)[index].ravel().tolist())


def look_at(viewer: ViewerModel, snapshot: Snapshot, pixel: np.ndarray, span: float) -> None:
    """Centre the view on a pixel of the source, with `span` pixels across its shorter side."""
    grid, dims = _in_world(viewer, snapshot.grid), viewer.dims
    if (axis := snapshot.channel_axis) is not None:
        pixel = np.insert(pixel, axis, 0)
    world = np.array(dims.point, float)
    world[-grid.ndim :] = grid.linear @ pixel + grid.offset
    for hidden in dims.not_displayed:
        if axis is None or hidden != dims.ndim - grid.ndim + axis:
            dims.set_point(hidden, world[hidden])
    viewer.scene.camera.center = tuple(world[list(dims.displayed)])
    step = np.linalg.norm(grid.linear[:, -2:], axis=0).max()
    viewer.scene.camera.zoom = min(viewer.canvas.size) / (span * step)


def _in_world(viewer: ViewerModel, grid: Grid) -> Grid:
    return grid.in_units(tuple(viewer.dims.units[-grid.ndim :])) if viewer.dims.units else grid
