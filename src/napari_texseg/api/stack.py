"""Arrays in memory, as the blocks that single stages take."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from napari_texseg.api.inputs import Reading, read
from napari_texseg.pipeline.cleaning import cleaned, fill_holes
from napari_texseg.pipeline.geometry import Geometry
from napari_texseg.pipeline.normalisation import Exposure, Normalisation
from napari_texseg.pipeline.places import Place, Window
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.block import Block, Bytes, Floats, expand
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.features import Features
from napari_texseg.stages.settings import Stage

_MOST_SAMPLES = 2**20  # of each class


@dataclass(frozen=True)
class _Example:
    image: Block
    painted: Bytes

    def features(self, family: Features) -> Block:
        return family.compute(self.image)


@dataclass(frozen=True)
class Stack:
    """Every plane of an array in the stages' form."""

    examples: list[_Example]
    ids: tuple[int, ...]
    shape: tuple[int, ...]

    @classmethod
    def of(
        cls, image: object, labels: object, stage: Stage, reading: Reading, normalise: bool
    ) -> "Stack":
        source, strokes = read(image, labels, **reading)
        geometry = Geometry.of([source], stage.volumetric)
        source, strokes = geometry.conform(source), strokes or Strokes.none()
        whole = Window.whole(source.extent)
        if normalise:
            places = tuple(Place(plane, whole, whole) for plane in source.planes)
            normalisation = Normalisation.of([Exposure.of(source, places)])
        examples = []
        for plane in source.planes:
            pixels = source.read(plane, whole)
            if normalise:
                block = cleaned(pixels, normalisation, geometry.spacing, whole.start)
            else:
                block = Block(
                    pixels.values.astype(np.float32, order="C"), pixels.valid, geometry.spacing
                )
                fill_holes(block.data, block.valid)
            painted = strokes.draw(plane, source.extent, whole, strokes.ids)
            examples.append(_Example(block, painted * block.valid))
        return cls(examples, strokes.ids, source.shape)

    @classmethod
    def of_planes(cls, planes: object, labels: object, stage: Stage, reading: Reading) -> "Stack":
        return cls.of(planes, labels, stage, {"channel_axis": 0, **reading}, normalise=False)

    def only(self) -> _Example:
        if len(self.examples) > 1:
            raise ValueError(f"This stage takes one plane or volume, not {len(self.examples)}.")
        return self.examples[0]

    def samples(self) -> Samples:
        """The painted pixels or, if there are none, all pixels as one class."""
        ids, most = self.ids or (1,), _MOST_SAMPLES // len(self.examples)
        parts = [
            Samples.under(
                each.painted if self.ids else each.image.valid.view(np.uint8),
                each.image,
                ids,
                most,
                number,
            )
            for number, each in enumerate(self.examples)
        ]
        return Samples.joined(parts)

    def planes(self, compute: Callable[[Block], Block]) -> Floats:
        """What `compute` makes of each block, on pixels, in the array's shape."""
        parts = []
        for example in self.examples:
            result, valid = compute(example.image), example.image.valid
            values = expand(result.data, result.cell, example.image.shape)
            parts.append(values if valid.all() else np.where(valid, values, np.float32("nan")))
        joined = parts[0] if len(parts) == 1 else np.stack(parts, axis=1)
        return joined.reshape(-1, *self.shape)
