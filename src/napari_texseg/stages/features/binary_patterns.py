"""Local binary patterns: the rotation-invariant uniform ones of scikit-image."""

import math
from typing import Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.features.base import Features, for_channels, measure_channels
from napari_texseg.stages.filters import box_mean, pad_for, radius
from napari_texseg.stages.threads import kernel, spread

_ROUNDING = np.float32(1e-6)  # a neighbour this near the centre equals it, in any units


class BinaryPatterns(Features, frozen=True):
    """The share of a window in which each pattern of brighter and darker neighbours is seen."""

    volumetric = False

    kind: Literal["binary patterns"] = "binary patterns"
    points: int = Field(8, ge=4, le=32, description="How many neighbours lie on the circle.")
    radius: float = Field(1.0, ge=0.5, le=32, description="Radius of the circle, in pixels.")
    window: int = Field(15, ge=1, le=255, description="Width of the window, in pixels.")

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        arcs = [f"LBP {length}" for length in range(self.points + 1)]
        return for_channels([*arcs, "LBP non-uniform"], channels)

    def compute(self, image: Block) -> Block:
        codes = np.stack([self.codes(channel, image.spacing) for channel in image.data])
        window = image.spacing.window(self.window)

        def share(found: Floats, code: int, out: Floats) -> None:
            box_mean((found == code).view(np.uint8), window, out=out)

        return measure_channels(image.holding(codes), share, range(self.points + 2))

    def halo(self, spacing: Spacing) -> Triple:
        reach = math.ceil(self.radius)
        return triple(np.add((0, reach, reach), radius(spacing.window(self.window))))

    def codes(self, channel: Floats, spacing: Spacing) -> Floats:
        """The length of the one arc that is no darker than the pixel, or else `points` + 1."""
        rim = math.ceil(self.radius)
        padded = pad_for(channel, (1, 2 * rim + 1, 2 * rim + 1))
        angles = 2 * np.pi * np.arange(self.points) / self.points
        y = np.round(-self.radius * np.sin(angles) / spacing.y, 5)
        x = np.round(self.radius * np.cos(angles) / spacing.x, 5)
        corners = [
            ((rim + row) * padded.shape[2] + rim + column, tall * wide)
            for row, tall in ((np.floor(y), 1 - y % 1), (np.ceil(y), y % 1))
            for column, wide in ((np.floor(x), 1 - x % 1), (np.ceil(x), x % 1))
        ]
        starts, weights = np.transpose(corners, (1, 2, 0))
        starts, weights = starts.astype(np.uintp, order="C"), weights.astype(np.float32, order="C")
        out = np.empty(channel.shape, np.float32)
        spread(lambda a, b: _code(padded, rim, starts, weights, out, a, b), len(channel[0]), 256)
        return out


@kernel
def _code(
    padded: Floats,
    rim: int,
    starts: np.ndarray,
    weights: Floats,
    out: Floats,
    start: int,
    stop: int,
) -> None:
    flat, points, width = padded.ravel(), len(starts), np.uintp(out.shape[2])
    ones, changes = np.empty(width, np.uint8), np.empty(width, np.uint8)
    previous = np.zeros(width, np.uint8)
    for z in range(len(out)):
        for y in range(start, stop):
            base = np.uintp((z * padded.shape[1] + y) * padded.shape[2])
            centres, row = padded[z, y + rim, rim:], out[z, y]
            ones[:], changes[:] = 0, 0
            for point in range(points):
                a, b = base + starts[point, 0], base + starts[point, 1]
                c, d = base + starts[point, 2], base + starts[point, 3]
                p, q = weights[point, 0], weights[point, 1]
                r, s = weights[point, 2], weights[point, 3]
                for x in range(width):
                    value = p * flat[a + x] + q * flat[b + x] + r * flat[c + x] + s * flat[d + x]
                    size = abs(centres[x]) + abs(flat[a + x]) + abs(flat[d + x])
                    bit = np.uint8(value >= centres[x] - _ROUNDING * size)
                    ones[x] += bit
                    changes[x] += (bit != previous[x]) & (point > 0)
                    previous[x] = bit
            for x in range(width):
                row[x] = ones[x] if changes[x] <= 2 else points + 1
