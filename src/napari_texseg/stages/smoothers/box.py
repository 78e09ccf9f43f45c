from typing import Literal

from pydantic import Field

from napari_texseg.stages.block import Floats, Spacing, Triple
from napari_texseg.stages.filters import box_mean, radius
from napari_texseg.stages.smoothers.base import Smoother


class Box(Smoother, frozen=True):
    """The plain mean of a window, which blurs borders."""

    kind: Literal["box"] = "box"
    window: int = Field(15, ge=1, le=255, description="Width of the window, in pixels.")

    def smooth_plane(self, values: Floats, spacing: Spacing, out: Floats) -> None:
        box_mean(values, spacing.window(self.window), out=out)

    def halo(self, spacing: Spacing) -> Triple:
        return radius(spacing.window(self.window))
