"""Wavelet energies of a window around each pixel (Schwartz and Pedrini 2006, section 3)."""

from typing import Literal, Self

import numpy as np
import pywt
from pydantic import Field, field_validator, model_validator

from napari_texseg.stages.block import Block, Floats, Spacing, Triple
from napari_texseg.stages.features.base import Features, for_channels, measure_channels
from napari_texseg.stages.filters import pad_for, weighted_sum
from napari_texseg.stages.threads import kernel

_BANDS = {"horizontal": (1, 0), "vertical": (0, 1), "diagonal": (1, 1)}  # detail down, across?
_LEAST_ENERGY = 1e-10  # gives flat patches a logarithm


class Wavelets(Features, frozen=True):
    """The mean squared coefficient of each detail band of a window's wavelet transform."""

    volumetric = False

    kind: Literal["wavelets"] = "wavelets"
    wavelet: str = Field(
        "db2", description="A discrete wavelet of PyWavelets, such as haar, db2 or sym4."
    )
    levels: int = Field(2, ge=1, le=6, description="Levels of the transform. Each gives 3 planes.")
    window: int = Field(
        8, ge=2, le=64, description="Width of the window that is transformed, in pixels."
    )
    logarithm: bool = Field(
        False, description="Give the energies' logarithms, which are more nearly Gaussian."
    )

    @field_validator("wavelet")
    @classmethod
    def _check_wavelet(cls, name: str) -> str:
        if name not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"{name!r} is not a discrete wavelet. Try haar, db2, db4 or sym4.")
        return name

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window < 2**self.levels:
            raise ValueError(
                f"{self.levels} levels need a window of at least {2**self.levels} pixels. "
                "Widen the window, or use fewer levels."
            )
        return self

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        names = [f"{band} detail {level + 1}" for level in range(self.levels) for band in _BANDS]
        return for_channels(names, channels)

    def compute(self, image: Block) -> Block:
        def energy(channel: Floats, band: tuple[Floats, Floats], out: Floats) -> None:
            _mean_square(pad_for(channel, (1, self.window, self.window)), *band, out)
            if self.logarithm:
                np.log(out + _LEAST_ENERGY, out=out)

        return measure_channels(image, energy, self._bands())

    def halo(self, spacing: Spacing) -> Triple:
        return (0, self.window // 2, self.window // 2)

    def _bands(self) -> list[tuple[Floats, Floats]]:
        """For each band, the matrices for which `down @ window @ across.T` are its coefficients."""
        bands, smooth = [], np.eye(self.window)
        for _ in range(self.levels):
            smooth, detail = pywt.dwt(smooth, self.wavelet, "periodization", axis=0)
            halves = [np.ascontiguousarray(half, np.float32) for half in (smooth, detail)]
            bands += [(halves[down], halves[across]) for down, across in _BANDS.values()]
        return bands


@kernel
def _mean_square(padded: Floats, down: Floats, across: Floats, out: Floats) -> None:
    flat, (_, height, width) = padded.ravel(), padded.shape
    line, coefficient = np.empty(width, np.float32), np.empty(out.shape[2], np.float32)
    share = np.float32(1 / (len(down) * len(across)))
    rows = [(np.flatnonzero(taps) * width, taps[taps != 0]) for taps in down]
    columns = [(np.flatnonzero(taps), taps[taps != 0]) for taps in across]
    for z, y in np.ndindex(out.shape[:2]):
        total = out[z, y]
        total[:] = 0
        for above, vertical in rows:
            weighted_sum(flat, (z * height + y) * width, above, vertical, line)
            for beside, horizontal in columns:
                weighted_sum(line, 0, beside, horizontal, coefficient)
                for x in range(len(total)):
                    total[x] += share * coefficient[x] * coefficient[x]
