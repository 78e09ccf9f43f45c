"""Statistics of the grey-level co-occurrence matrix in a window (Hsiao 1987, section 2.1.4)."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from napari_texseg.stages.block import Block, Bytes, Floats, Spacing, Triple
from napari_texseg.stages.examples import Example
from napari_texseg.stages.features.base import Features, for_channels
from napari_texseg.stages.features.cooccurrence import Cooccurrence, Measure
from napari_texseg.stages.filters import pad_for, radius
from napari_texseg.stages.sampling import scattered_cells, several
from napari_texseg.stages.threads import spread

_MEASURES = get_args(Measure)
_PIXELS = 1 << 16  # in one piece of work


class Haralick(Features, frozen=True):
    """Haralick's measures of how often two grey levels lie a given step apart."""

    volumetric = False

    kind: Literal["haralick"] = "haralick"
    measures: tuple[Measure, ...] = Field(
        ("contrast", "homogeneity", "energy", "entropy", "correlation"),
        min_length=1,
        max_length=len(_MEASURES),
        description=f"What to measure, out of {', '.join(_MEASURES)}.",
    )
    window: int = Field(15, ge=2, le=127, description="Width of the window, in pixels.")
    distance: int = Field(1, ge=1, le=63, description="Pixels between the two of a pair.")
    angles: tuple[Annotated[float, Field(ge=0, le=180)], ...] = Field(
        (0, 45, 90, 135),
        min_length=1,
        max_length=16,
        description="Directions of the pairs, in degrees. 0 is along a row, and 90 down a column.",
    )
    averaged: bool = Field(
        False, description="Average over the directions, so that a texture's own does not matter."
    )
    levels: int = Field(16, ge=2, le=256, description="How many grey levels to tell apart.")
    limits: tuple[float, float] | None = Field(
        None,
        description="The values that the grey levels span. By default, the 1st to the 99th "
        "percentile of the training images.",
    )

    @model_validator(mode="after")
    def _check_agreement(self) -> Self:
        if self.distance >= self.window:
            raise ValueError("The window must be wider than the distance between a pair's pixels.")
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ValueError("The first of the limits must be less than the second.")
        return self

    def adapted(self, examples: Sequence[Example]) -> Self:
        if self.limits:
            return self
        images = (example.image for example in several(examples))
        values = np.hstack([image.data[:, *scattered_cells(image.valid)] for image in images])
        spans = np.percentile(values, [[1, 99], [0, 100]]).tolist() if values.size else []
        return self.but(limits=next(((low, high) for low, high in spans if low < high), (0, 1)))

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        directions = [""] if self.averaged else [f" at {angle:g}°" for angle in self.angles]
        return for_channels([name + at for at in directions for name in self.measures], channels)

    def compute(self, image: Block) -> Block:
        groups, window = 1 if self.averaged else len(self.angles), (1, self.window, self.window)
        out = np.zeros((len(image.data), groups, len(self.measures), *image.shape), np.float32)
        greys = [pad_for(self._grey(channel), window) for channel in image.data]

        def work(start: int, stop: int) -> None:
            for channel, index in np.ndindex(len(greys), len(self.angles)):
                rows = greys[channel][:, start : stop + self.window - 1]
                matrices = Cooccurrence(rows, self.levels, self.window, self._step(index))
                for plane, name in zip(out[channel, index % groups], self.measures, strict=True):
                    plane[:, start:stop] += matrices.measure(name) * (groups / len(self.angles))

        spread(work, image.shape[1], max(_PIXELS // image.shape[2], 4 * self.window))
        return image.holding(out.reshape(-1, *image.shape))

    def halo(self, spacing: Spacing) -> Triple:
        return radius((1, self.window, self.window))

    def _grey(self, channel: Floats) -> Bytes:
        if not self.limits:
            raise ValueError("Give the limits of the grey levels, or adapt the stage to an image.")
        low, high = self.limits
        # The nudge keeps a value on the edge of two levels in the same one, whatever its rounding.
        scaled = (channel.astype(np.float64) - low) * (self.levels / (high - low)) + 1e-4
        return scaled.clip(0, self.levels - 1).astype(np.uint8)

    def _step(self, index: int) -> tuple[int, int]:
        angle = math.radians(self.angles[index])
        return round(self.distance * math.sin(angle)), round(self.distance * math.cos(angle))
