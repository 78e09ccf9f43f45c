"""Ade's eigenfilters: masks that are derived from the image (Hsiao 1987, section 7.3)."""

import math
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.examples import Example
from napari_texseg.stages.features.base import Features, for_channels, measure_channels
from napari_texseg.stages.features.macro import Statistic, gather, reach
from napari_texseg.stages.filters import correlate_mask, pad_for
from napari_texseg.stages.sampling import scattered_cells, several


class Eigenfilters(Features, frozen=True):
    """Responses to the principal components of small neighbourhoods, gathered over a window."""

    kind: Literal["eigenfilters"] = "eigenfilters"
    size: int = Field(3, ge=2, le=7, description="Width of the masks, in pixels.")
    most: int = Field(
        25, ge=1, le=343, description="The most masks to keep, by the variance that they explain."
    )
    statistic: Statistic = Field(
        "mean absolute", description="How the responses in a window become one number."
    )
    window: int = Field(15, ge=1, le=255, description="Width of the window, in pixels.")
    masks: tuple[tuple[float, ...], ...] | None = Field(
        None,
        repr=False,
        description="The masks' weights in reading order. By default they are learned from the "
        "training images.",
    )

    def adapted(self, examples: Sequence[Example]) -> Self:
        if self.masks is not None:
            return self
        patches = np.concatenate([self._patches(example.image) for example in several(examples)])
        centred = patches - patches.sum(axis=0, dtype=np.float64) / max(len(patches), 1)
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors.T[::-1][: self.most]
        # An eigenvector's sign is arbitrary, and would otherwise vary between machines.
        leading = np.take_along_axis(axes, np.abs(axes).argmax(axis=1, keepdims=True), 1)
        return self.but(masks=(axes * np.sign(leading)).tolist())

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        count = min(self.most, math.prod(self._shape(spacing)))
        return for_channels([f"eigenfilter {index + 1}" for index in range(count)], channels)

    def compute(self, image: Block) -> Block:
        shape, window = self._shape(image.spacing), image.spacing.window(self.window)
        count = min(self.most, math.prod(shape))
        masks = (self.masks or ())[:count]
        if [len(mask) for mask in masks] != [math.prod(shape)] * count:
            raise ValueError(
                "The eigenfilters were not learned for these settings and this kind of image. "
                "Leave `masks` empty, so that they are learned from the image."
            )

        def energy(channel: Floats, mask: tuple[float, ...], out: Floats) -> None:
            gather(self.statistic, correlate_mask(channel, np.reshape(mask, shape)), window, out)

        return measure_channels(image, energy, masks)

    def halo(self, spacing: Spacing) -> Triple:
        gathered = reach(self.statistic, spacing.window(self.window))
        return triple(np.add(spacing.steps(self.size // 2), gathered))

    def _shape(self, spacing: Spacing) -> Triple:
        return triple(np.maximum(spacing.steps(self.size), 1))

    def _patches(self, image: Block) -> Floats:
        """Neighbourhoods of valid pixels in all channels, one to a row."""
        shape, cells = self._shape(image.spacing), scattered_cells(image.valid)
        views = (sliding_window_view(pad_for(channel, shape), shape) for channel in image.data)
        return np.concatenate([view[cells].reshape(-1, math.prod(shape)) for view in views])
