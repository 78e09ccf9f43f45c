"""Edge-preserving noise-smoothing quadrant filter, EPNSQ (Hsiao 1987, equations 3.17 to 3.24)."""

import itertools
from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Floats, Spacing, Triple, triple
from napari_texseg.stages.filters import box_moments
from napari_texseg.stages.smoothers.base import Smoother
from napari_texseg.stages.threads import kernel


class Quadrant(Smoother, frozen=True):
    """The mean of the steadiest of the four windows (eight in 3D) that meet at the pixel."""

    kind: Literal["quadrant"] = "quadrant"
    window: int = Field(15, ge=1, le=255, description="Width of each quadrant, in pixels.")

    def smooth_plane(self, values: Floats, spacing: Spacing) -> Floats:
        window = spacing.window(self.window)
        means, variances = box_moments(values, window, full=True)
        return at_least_corner(means, variances, window)

    def halo(self, spacing: Spacing) -> Triple:
        return triple(np.subtract(spacing.window(self.window), 1))


def at_least_corner(values: Floats, keys: Floats, window: Triple) -> Floats:
    """Of the `full` windows with a corner at each pixel, the value of the one of least key."""
    corners = np.array(list(itertools.product(*(sorted({0, size - 1}) for size in window))))
    out = np.empty(np.subtract(values.shape, window) + 1, np.float32)
    _choose(values, keys, corners, out)
    return out


@kernel
def _choose(values: Floats, keys: Floats, corners: np.ndarray, out: Floats) -> None:
    least = np.empty(out.shape[2], np.float32)
    for z in range(out.shape[0]):
        for y in range(out.shape[1]):
            chosen = out[z, y]
            for corner in range(len(corners)):
                dz, dy, dx = corners[corner, 0], corners[corner, 1], corners[corner, 2]
                value, key = values[z + dz, y + dy, dx:], keys[z + dz, y + dy, dx:]
                for x in range(len(chosen)):
                    better = (corner == 0) | (key[x] < least[x])
                    chosen[x] = value[x] if better else chosen[x]
                    least[x] = key[x] if better else least[x]
