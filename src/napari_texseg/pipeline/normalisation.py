"""The offset and scale that a model removes from pixels, and whether they suit another image."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pydantic

from napari_texseg.pipeline.places import Place
from napari_texseg.pipeline.source import Source
from napari_texseg.stages.sampling import scattered_cells
from napari_texseg.stages.settings import Settings

_SAMPLED = 2**15  # pixels that the statistics of one image rest on
_FULL_SCALES = (1, 255, 4095, 65535)
_SPREADS_IN_RANGE = 4.65  # from the 1st to the 99th percentile of a normal distribution


@dataclass(frozen=True)
class Exposure:
    """A sample of an image's valid values, (c, n)."""

    values: np.ndarray
    dtype: str

    @classmethod
    def of(cls, source: Source, places: tuple[Place, ...]) -> "Exposure":
        def read() -> Exposure:
            parts = []
            for place in places:
                values, valid = source.read(place.plane, place.window)
                z, y, x = scattered_cells(valid, _SAMPLED // len(places))
                parts.append(values[:, z, y, x].astype(np.float64))
            return cls(np.concatenate(parts, axis=1), np.dtype(source.data.dtype).name)

        return source.cache.get((source.identity, "exposure", places), read)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    @property
    def channels(self) -> int:
        """How many channels carry texture: not alpha, and only one of three that are equal."""
        values = self.values
        if len(values) == 4 and values.size:
            opaque = values[3].max()
            to_scale = opaque in _FULL_SCALES and values[:3].max() < 16 * opaque
            if to_scale and np.mean(values[3] == opaque) > 0.5:
                values = values[:3]
        return 1 if len(values) == 3 and (values == values[0]).all() else len(values)


class Normalisation(Settings, frozen=True):
    """Each channel's median and robust spread in the training images."""

    offset: tuple[float, ...] = pydantic.Field(min_length=1)
    scale: tuple[pydantic.PositiveFloat, ...]
    low: float  # the usual range of values, over all channels
    high: float
    dtype: str

    @pydantic.model_validator(mode="after")
    def _check_lengths(self) -> Self:
        if len(self.offset) != len(self.scale):
            raise ValueError("there must be one offset and one scale for each channel")
        return self

    @classmethod
    def of(cls, exposures: Sequence[Exposure]) -> Self:
        exposures = [exposure for exposure in exposures if exposure.values.size]
        if not exposures:
            raise ValueError("The image has no valid pixels: all are masked, NaN or infinite.")
        channels = max(exposure.channels for exposure in exposures)
        if (fewest := min(len(exposure.values) for exposure in exposures)) < channels:
            raise ValueError(
                f"The images must have the same channels, but one has {channels} and "
                f"another has {fewest}."
            )
        first = cls._measured(exposures[0].values[:channels], exposures[0].dtype)
        if len(exposures) == 1:
            return first
        parts = [part.values[:channels] * first._gain(part) for part in exposures]
        return cls._measured(np.concatenate(parts, axis=1), first.dtype)

    @classmethod
    def _measured(cls, values: np.ndarray, dtype: str) -> Self:
        last = values.shape[1] - 1
        ranks = [0, last // 100, last // 2, last - last // 100, last]
        least, low, median, high, most = np.sort(values, axis=1)[:, ranks].T
        span = np.where(high > low, high - low, most - least)
        # A constant channel follows the others, so that rescaling the image changes nothing.
        span = np.where(span > 0, span, span.max() or np.abs(median).max() or 1)
        scale = (span / _SPREADS_IN_RANGE).tolist()
        return cls(offset=median.tolist(), scale=scale, low=low.min(), high=high.max(), dtype=dtype)

    @property
    def channels(self) -> int:
        return len(self.offset)

    def converted_for(self, exposure: Exposure) -> Self:
        """The same normalisation in the units of an image of another bit depth."""
        if not exposure.values.size:
            return self
        if not exposure.channels <= self.channels <= len(exposure.values):
            raise ValueError(
                f"The model was trained on {self.channels} channel(s), but this image has "
                f"{max(exposure.channels, len(exposure.values))}. Check which axis holds the "
                "channels (channel_axis), or train a model on this kind of image."
            )
        gain = self._gain(exposure)
        return self.but(
            offset=np.divide(self.offset, gain).tolist(),
            scale=np.divide(self.scale, gain).tolist(),
            low=self.low / gain,
            high=self.high / gain,
        )

    def check_range(self, exposure: Exposure) -> None:
        """Refuse values so far from the training images' that any result would be wrong."""
        if not exposure.values.size:
            return
        exposure = replace(exposure, values=exposure.values[: self.channels])
        other = self._measured(exposure.values, exposure.dtype)
        level, own = max(-other.low, other.high), max(-self.low, self.high)
        shift = np.abs(np.subtract(other.offset, self.offset)) / np.maximum(self.scale, other.scale)
        blank = other.low == other.high or 0 < self.low / 2 < other.high
        if level > 8 * own > 0 or (not blank and (level < own / 12 or shift.min() > 40)):
            raise ValueError(
                f"This image's values run from about {other.low:.4g} to {other.high:.4g} "
                f"({other.dtype}), but the model expects {self.low:.4g} to {self.high:.4g} (it was "
                f"trained on {self.dtype}). Rescale the image's intensity to that range, or train "
                "a model on this kind of image."
            )

    def _gain(self, exposure: Exposure) -> float:
        """The factor between two bit depths. Within one dtype, a dark image is just dark."""
        if exposure.dtype == self.dtype:
            return 1.0
        other = self._measured(exposure.values[: self.channels], exposure.dtype)
        own, theirs = self._full_scale(), other._full_scale()
        if not (own and theirs) or self.high / 3 <= other.high <= self.high * 3:
            return 1.0
        return own / theirs

    def _full_scale(self) -> int | None:
        scales = _FULL_SCALES[1:] if "int" in self.dtype else _FULL_SCALES
        return next((full for full in scales if 0 <= self.low <= self.high <= full), None)
