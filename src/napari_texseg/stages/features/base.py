from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from napari_texseg.stages.block import Block, Floats, Spacing, Triple
from napari_texseg.stages.settings import Stage
from napari_texseg.stages.threads import each

Variant = TypeVar("Variant")


class Features(Stage, frozen=True):
    """A family of texture measures."""

    @abstractmethod
    def names(self, channels: int, spacing: Spacing) -> list[str]:
        """A name for each plane that `compute` gives."""

    @abstractmethod
    def compute(self, image: Block) -> Block: ...

    @abstractmethod
    def halo(self, spacing: Spacing) -> Triple:
        """How far, in pixels, the image can affect a value."""

    def cell(self, spacing: Spacing) -> Triple:
        """The pixels that share one value."""
        return (1, 1, 1)

    def alignment(self, spacing: Spacing) -> Triple:
        """A tile's values match the whole image's if it starts at a multiple of this."""
        return self.cell(spacing)


def for_channels(names: Sequence[str], channels: int) -> list[str]:
    """The names of the planes that `measure_channels` gives."""
    if channels == 1:
        return list(names)
    return [f"{name}, channel {channel}" for channel in range(channels) for name in names]


def measure_channels(
    image: Block, measure: Callable[[Floats, Variant, Floats], object], variants: Sequence[Variant]
) -> Block:
    """Let `measure(channel, variant, out)` fill a plane for each pairing, on all cores."""
    jobs = [(channel, variant) for channel in image.data for variant in variants]
    out = np.empty((len(jobs), *image.shape), np.float32)
    each(lambda index: measure(*jobs[index], out[index]), range(len(jobs)))
    return image.holding(out)
