from typing import Literal

from napari_texseg.stages.block import Block, Spacing, Triple
from napari_texseg.stages.features.base import Features, for_channels


class Intensity(Features, frozen=True):
    """The channels as they are, so that any image can serve as a feature."""

    kind: Literal["intensity"] = "intensity"

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        return for_channels(["intensity"], channels)

    def compute(self, image: Block) -> Block:
        return image

    def halo(self, spacing: Spacing) -> Triple:
        return (0, 0, 0)
