"""Where in an image the pipeline works: tiles, and the windows that sample a large image."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from napari_texseg.stages.block import Triple, triple

_PLANE_SAMPLE = (12, 376**2, 32)  # windows, pixels in each, rim that is read but not counted
_VOLUME_SAMPLE = (8, 88**3, 8)
_IRRATIONAL_STEPS = (0.8191725134, 0.6710436067, 0.5497004779)  # spread points evenly in a cube


@dataclass(frozen=True)
class Window:
    """A box of pixels: (z, y, x) from `start` up to `stop`."""

    start: Triple
    stop: Triple

    @classmethod
    def whole(cls, extent: Triple) -> "Window":
        return cls((0, 0, 0), extent)

    @property
    def shape(self) -> Triple:
        return triple(np.subtract(self.stop, self.start))

    @property
    def slices(self) -> tuple[slice, ...]:
        return tuple(map(slice, self.start, self.stop))

    def inside(self, outer: "Window") -> tuple[slice, ...]:
        """The slices that cut this window out of an array that holds `outer`."""
        ends = (np.subtract(end, outer.start).tolist() for end in (self.start, self.stop))
        return tuple(map(slice, *ends))

    def grown(self, halo: Triple, alignment: Triple, extent: Triple) -> "Window":
        start = np.subtract(self.start, halo) // alignment * alignment
        stop = -(-np.add(self.stop, halo) // alignment) * alignment
        return Window(triple(np.maximum(start, 0)), triple(np.minimum(stop, extent)))


@dataclass(frozen=True)
class Place:
    """The `core` of one plane (or volume) of an image, and the `window` that is read for it."""

    plane: int
    core: Window
    window: Window


def shape_within(extent: Triple, pixels: float, multiple: int = 1) -> Triple:
    """The most nearly cubic box of at most so many pixels; the extent itself if that fits."""
    shape = list(extent)
    for done, axis in enumerate(np.argsort(extent, kind="stable")):
        edge = int(pixels ** (1 / (3 - done)) + 1e-6)
        if extent[axis] > edge:
            shape[axis] = min(extent[axis], max(edge // multiple, 1) * multiple)
        pixels /= shape[axis]
    return triple(shape)


def grid(extent: Triple, shape: Triple) -> list[Window]:
    """Windows of one shape, smaller at the far edges, that cover the extent in reading order."""
    counts = triple(-(-np.array(extent) // shape))
    return [cell_of(extent, shape, position) for position in np.ndindex(counts)]


def cell_of(extent: Triple, shape: Triple, position: Sequence[int]) -> Window:
    """The window at a position in that grid."""
    start = np.multiply(position, shape)
    return Window(triple(start), triple(np.minimum(start + shape, extent)))


def sample(extent: Triple, planes: list[int], whole: int) -> tuple[Place, ...]:
    """A fixed sample of the planes: some of them entire if they have at most `whole` pixels."""
    count, pixels, rim = _VOLUME_SAMPLE if extent[0] > 1 else _PLANE_SAMPLE
    if math.prod(extent) <= whole:
        everything = Window.whole(extent)
        count = max(2, min(count, count * pixels // math.prod(extent)))
        return tuple(Place(plane, everything, everything) for plane in _evenly(planes, count))
    shape = shape_within(extent, pixels)
    room = np.subtract(extent, shape)
    rims = np.where(room > 0, rim, 0)
    places = []
    for index, plane in zip(range(count), itertools.cycle(_evenly(planes, count))):
        start = (np.multiply(_IRRATIONAL_STEPS, index) + 0.5) % 1 * room // 1
        window = Window(triple(start), triple(start + shape))
        core = Window(triple(start + rims), triple(start + shape - rims))
        places.append(Place(plane, core, window))
    return tuple(places)


def _evenly(planes: list[int], count: int) -> list[int]:
    chosen = np.linspace(0, len(planes) - 1, min(count, len(planes))).round().astype(int)
    return [planes[index] for index in chosen]
