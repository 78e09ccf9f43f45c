"""Edge-preserving noise-smoothing quadrant filter, EPNSQ (Hsiao 1987, equations 3.17 to 3.24)."""

from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Floats, Spacing, Triple, triple
from napari_texseg.stages.filters import box_moments
from napari_texseg.stages.smoothers.base import Smoother
from napari_texseg.stages.threads import kernel

_LARGEST = np.finfo(np.float32).max


class Quadrant(Smoother, frozen=True):
    """The mean of the steadiest of the four windows (eight in 3D) that meet at the pixel."""

    kind: Literal["quadrant"] = "quadrant"
    window: int = Field(15, ge=1, le=255, description="Width of each quadrant, in pixels.")

    def smooth_plane(self, values: Floats, spacing: Spacing, out: Floats) -> None:
        window = spacing.window(self.window)
        means, variances = box_moments(values, window, full=True)
        at_least_corner(means, variances, out)

    def halo(self, spacing: Spacing) -> Triple:
        return triple(np.subtract(spacing.window(self.window), 1))


@kernel
def at_least_corner(values: Floats, keys: Floats, out: Floats) -> None:
    """Of the `full` windows with a corner at each pixel, take the value of the one of least key."""
    depth, height, width = out.shape
    far, below, right = len(keys) - depth, keys.shape[1] - height, np.uintp(keys.shape[2] - width)
    least = np.empty(width, np.float32)
    for z, y in np.ndindex(depth, height):
        chosen = out[z, y]
        chosen[:], least[:] = 0, _LARGEST
        for dz in range(0, far + 1, max(far, 1)):
            for dy in (0, below):
                value, key = values[z + dz, y + dy], keys[z + dz, y + dy]
                for x in range(np.uintp(width)):
                    a, b, c = chosen[x], value[x], value[x + right]
                    p, q, r = least[x], key[x], key[x + right]
                    a, p = b if q < p else a, min(p, q)
                    chosen[x], least[x] = c if r < p else a, min(p, r)
