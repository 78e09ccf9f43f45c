"""Gabor energy, with the kernels of scikit-image's `gabor_kernel`."""

import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.features.base import Features, for_channels, measure_channels
from napari_texseg.stages.filters import box_mean, mirror_ends, mirrored, radius, weighted_sum
from napari_texseg.stages.threads import kernel

_EXTENT = 3  # of a kernel, in standard deviations


class Gabor(Features, frozen=True):
    """How strongly the image holds a wave of each frequency and direction."""

    volumetric = False

    kind: Literal["gabor"] = "gabor"
    frequencies: tuple[Annotated[float, Field(ge=0.01, le=0.5)], ...] = Field(
        (0.1, 0.2, 0.4), min_length=1, max_length=16, description="In cycles per pixel."
    )
    orientations: int = Field(
        4, ge=1, le=16, description="How many directions, spread evenly over half a turn."
    )
    bandwidth: float = Field(
        1.0, ge=0.5, le=4, description="In octaves. A wider band gives a smaller kernel."
    )
    window: int = Field(
        15, ge=1, le=255, description="Width of the window that averages the magnitude, in pixels."
    )

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        names = [f"Gabor {f:g} at {math.degrees(angle):.3g}°" for f, angle in self._waves()]
        return for_channels(names, channels)

    def compute(self, image: Block) -> Block:
        def energy(channel: Floats, wave: tuple[float, float], out: Floats) -> None:
            down, across = self._taps(*wave, image.spacing)
            rows, columns = (
                mirrored(size, taps.shape[1] // 2, size + taps.shape[1] - 1)
                for size, taps in zip(image.shape[1:], (down, across), strict=True)
            )
            magnitudes = np.empty(image.shape, np.float32)
            _magnitude(np.ascontiguousarray(channel), down, across, rows, columns, magnitudes)
            box_mean(magnitudes, image.spacing.window(self.window), out=out)

        return measure_channels(image, energy, self._waves())

    def halo(self, spacing: Spacing) -> Triple:
        reach = math.ceil(_EXTENT * self._sigma(min(self.frequencies)))
        return triple(np.add((0, reach, reach), radius(spacing.window(self.window))))

    def _waves(self) -> list[tuple[float, float]]:
        angles = [math.pi * turn / self.orientations for turn in range(self.orientations)]
        return [(frequency, angle) for frequency in self.frequencies for angle in angles]

    def _sigma(self, frequency: float) -> float:
        octaves = 2**self.bandwidth
        return math.sqrt(math.log(2) / 2) / math.pi * (octaves + 1) / (octaves - 1) / frequency

    def _taps(self, frequency: float, angle: float, spacing: Spacing) -> list[Floats]:
        """The kernel is a product of two complex vectors: the real and imaginary part of each."""
        sigma, turns = self._sigma(frequency), (math.sin(angle), math.cos(angle))
        extent = _EXTENT * sigma * max(map(abs, turns))
        vectors = []
        for turn, step in zip(turns, spacing[1:], strict=True):
            reach = math.ceil(extent / step)
            at = np.arange(-reach, reach + 1) * step
            wave = np.exp(-0.5 * (at / sigma) ** 2 + 2j * math.pi * frequency * turn * at)
            wave *= step / (math.sqrt(2 * math.pi) * sigma)
            wave *= abs(frequency * turn * step) <= 0.5  # coarse pixels cannot hold a finer wave
            vectors.append(np.array([wave.real, wave.imag], np.float32))
        return vectors


@kernel
def _magnitude(
    planes: Floats, down: Floats, across: Floats, rows: np.ndarray, columns: np.ndarray, out: Floats
) -> None:
    _, height, width = planes.shape
    taps, length = across.shape[1], len(columns)
    before, flat = taps // 2, planes.ravel()
    lines, real = np.empty((2, length), np.float32), np.empty(width, np.float32)
    both, starts = lines.ravel(), rows * width
    beside = np.concatenate((np.arange(taps), length + np.arange(taps)))
    to_real = np.concatenate((across[0], -across[1]))
    to_imaginary = np.concatenate((across[1], across[0]))
    for z, y in np.ndindex(out.shape[:2]):
        for part in range(2):
            line, above = lines[part], starts[y : y + down.shape[1]]
            weighted_sum(flat, z * height * width, above, down[part], line[before : before + width])
            mirror_ends(line, columns, before, width)
        row = out[z, y]
        weighted_sum(both, 0, beside, to_real, real)
        weighted_sum(both, 0, beside, to_imaginary, row)
        for x in range(width):
            row[x] = np.sqrt(real[x] * real[x] + row[x] * row[x])
