"""How much of an image a method takes on at once."""

import math

import numpy as np

from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.places import Place, Window, cell_of, grid, sample, shape_within
from napari_texseg.pipeline.source import Source
from napari_texseg.stages.block import Spacing, Triple, triple

_TILE_BYTES = 256 * 2**20  # of features
_LARGEST = {2: 2048**2, 3: 256**3}
_TRAINING = {2: 512**2, 3: 96**3}
_MULTIPLE = 32
_FEW_CLASSES = 16  # whose probabilities fit beside the features


class Tiling:
    """The tiles of a source for a method. They owe nothing to how the source is stored."""

    def __init__(self, source: Source, method: Method, spacing: Spacing, classes: int = 0) -> None:
        self._source, self._method, self._spacing = source, method, spacing
        channels = source.channels if source.channels > 4 else 1  # colour never changes the tiles
        planes = len(method.feature_names(channels, spacing)) / math.prod(method.cell(spacing))
        planes += channels + max(classes - _FEW_CLASSES, 0)
        self._pixels = min(_LARGEST[source.spatial_dims], int(_TILE_BYTES / 4 / planes))

    @property
    def small(self) -> bool:
        """Whether a plane is trained on and surveyed whole."""
        return math.prod(self._source.extent) <= self._pixels

    def shape(self, edge: int | None = None) -> Triple:
        """The shape of a tile, which `edge` overrides."""
        if edge is None:
            shape = shape_within(self._source.extent, self._pixels, _MULTIPLE)
            return self._stretched(shape) if self._source.spatial_dims == 3 else shape
        if edge < 16:
            raise ValueError(f"A tile must be at least 16 pixels wide, not {edge}.")
        return triple(np.minimum(edge, self._source.extent))

    def tiles(self, edge: int | None = None) -> list[Window]:
        return grid(self._source.extent, self.shape(edge))

    def place(self, plane: int, core: Window) -> Place:
        """A core with all the surroundings that labelling it needs."""
        return self._grown(plane, core, self._method.halo(self._spacing))

    def sample(self, planes: list[int] | None = None) -> tuple[Place, ...]:
        """The fixed sample of some planes, or of all."""
        return sample(self._source.extent, planes or self._source.planes, self._pixels)

    def around(self, plane: int, positions: np.ndarray) -> list[Place]:
        """Places that hold these flat positions, with the surroundings that features need."""
        extent = self._source.extent
        if self.small:
            return [self.place(plane, Window.whole(extent))]
        shape = shape_within(extent, _TRAINING[self._source.spatial_dims], _MULTIPLE)
        counts = -(-np.array(extent) // shape)
        tiles = np.array(np.unravel_index(positions, extent)) // np.c_[shape].T
        numbers = np.flatnonzero(np.bincount(np.ravel_multi_index(tuple(tiles), counts)))
        occupied = np.stack(np.unravel_index(numbers, counts), axis=1)
        cores = (cell_of(extent, shape, position) for position in occupied)
        halo = self._method.feature_halo(self._spacing)
        return [self._grown(plane, core, halo) for core in cores]

    def _stretched(self, shape: Triple) -> Triple:
        """Halos are most of a volume's work, so a tile spans any axis that it has the room for.

        The room is what a tile deep inside a larger volume needs anyway.
        """
        extent, halo = self._source.extent, np.array(self._method.halo(self._spacing))
        room, sizes = np.prod(self._pixels ** (1 / 3) + 2 * halo), np.array(shape)
        for axis in (2, 1, 0):
            tried = np.where(np.arange(3) == axis, extent, sizes)
            sides = np.where(2 * tried < extent, 2, 1)
            if np.prod(np.minimum(tried + sides * halo, extent)) <= room:
                sizes = tried
        return triple(sizes)

    def _grown(self, plane: int, core: Window, halo: Triple) -> Place:
        alignment = self._method.alignment(self._spacing)
        return Place(plane, core, core.grown(halo, alignment, self._source.extent))
