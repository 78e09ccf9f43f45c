"""One image with the layers that belong to it, and copies of them that a worker may read."""

import hashlib
import zlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from napari.layers import Image, Layer

from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.io.layer_grid import Grid
from napari_texseg.io.layers import layer_source, own_channel_axis, pixel_steps
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.viewer.placement import Placement

_CHECKED = 2**22  # values of a layer that are looked at to notice a change in place


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An image and its drawing. The strokes are read once, by the first thread that asks."""

    source: Source
    grid: Grid
    drawing: Drawing | None

    @property
    def channel_axis(self) -> int | None:
        return own_channel_axis(self.grid, self.source)

    @property
    def strokes(self) -> Strokes:
        return self._read[0]

    @property
    def notes(self) -> list[str]:
        return self._read[1]

    @cached_property
    def key(self) -> tuple[object, bytes]:
        """Equal for equal pixels and strokes."""
        digest = hashlib.sha256(self.strokes.positions.tobytes() + self.strokes.labels.tobytes())
        return self.source.identity, digest.digest()

    @cached_property
    def _read(self) -> tuple[Strokes, list[str]]:
        if self.drawing is None:
            return Strokes.none(), []
        return self.drawing.strokes(self.grid, self.channel_axis)


@dataclass(eq=False)
class Subject:
    image: Image
    strokes: Layer | None = None
    mask: Layer | None = None
    channels: tuple[Image, ...] = ()  # further layers that count as its channels
    level: int = 0
    _source: Source | None = None
    _snapshot: Snapshot | None = None
    _checksums: dict[Layer, int] = field(default_factory=dict)

    @property
    def inputs(self) -> list[Layer]:
        """The layers that its source is made of."""
        return [self.image, *self.channels, *([] if self.mask is None else [self.mask])]

    def snapshot(self, cache: Cache) -> Snapshot:
        if self._source is None:
            layers = [self.image, *self.channels]
            self._source = layer_source(layers, cache=cache, level=self.level, mask=self.mask)
            self._checksums = {layer: _checksum(layer) for layer in self.inputs}
        if self._snapshot is None:
            drawing = None if self.strokes is None else Drawing.of(self.strokes)
            self._snapshot = Snapshot(self._source, Grid.of(self.image, self.level), drawing)
        return self._snapshot

    def further_channels(self, cache: Cache) -> int:
        """How many channels the further layers add."""
        own = self._own_channels(cache)
        return self.snapshot(cache).source.channels - own if self.channels else 0

    def kind(self, cache: Cache) -> object:
        """Equal for images that one model can learn from."""
        return self.level, self._own_channels(cache), self.further_channels(cache)

    def _own_channels(self, cache: Cache) -> int:
        snapshot = self.snapshot(cache)
        axis = snapshot.channel_axis
        return 3 if self.image.rgb else 1 if axis is None else snapshot.grid.shape[axis]

    def placement(self, snapshot: Snapshot) -> Placement:
        return Placement.of(self.image, self.level, snapshot.channel_axis)

    def pixel_steps(
        self, snapshot: Snapshot, dims: int, finest: bool = False
    ) -> tuple[np.ndarray, str | None]:
        return pixel_steps(self.image, snapshot.channel_axis, dims, 0 if finest else self.level)

    def forget_pixels(self) -> None:
        self._source = self._snapshot = None

    def forget_strokes(self) -> None:
        self._snapshot = None

    def rewritten(self, layer: Layer) -> bool:
        """Whether an input that napari redrew has other values than when it was read."""
        return self._checksums.get(layer) != _checksum(layer)


def _checksum(layer: Layer) -> int:
    """Of all the values or, as napari also redraws for every slice, of a sample of very many."""
    data = layer.data
    if not isinstance(data, np.ndarray):
        return 0
    values = data if data.size <= _CHECKED else data.flat[:: 16 * data.size // _CHECKED | 1]
    return zlib.crc32(np.ascontiguousarray(values).data)
