from abc import abstractmethod

from napari_texseg.stages.block import Block, Floats, Spacing, Triple
from napari_texseg.stages.features.base import measure_channels
from napari_texseg.stages.settings import Stage


class Smoother(Stage, frozen=True):
    """A filter that is applied to each feature plane by itself."""

    @abstractmethod
    def smooth_plane(self, values: Floats, spacing: Spacing, out: Floats) -> None:
        """Smooth one (z, y, x) array into another."""

    @abstractmethod
    def halo(self, spacing: Spacing) -> Triple:
        """How far, in cells, the input can affect a value."""

    def smooth(self, features: Block) -> Block:
        return measure_channels(features, self.smooth_plane, [features.cell_spacing])
