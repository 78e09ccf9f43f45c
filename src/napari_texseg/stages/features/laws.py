"""Laws' texture energy (Hsiao 1987, section 2.1.5)."""

import itertools
from typing import Literal

import numpy as np
from pydantic import Field, field_validator

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, triple
from napari_texseg.stages.features.base import Features, for_channels, measure_channels
from napari_texseg.stages.features.macro import Statistic, gather, reach
from napari_texseg.stages.filters import correlate

_L, _E, _S = [1, 2, 1], [-1, 0, 1], [-1, 2, -1]
_FIVE = {
    "L5": [1, 4, 6, 4, 1],
    "E5": [-1, -2, 0, 2, 1],
    "S5": [-1, 0, 2, 0, -1],
    "W5": [-1, 2, 0, -2, 1],
    "R5": [1, -4, 6, -4, 1],
}
VECTORS = {
    "L3": _L,
    "E3": _E,
    "S3": _S,
    **_FIVE,
    **{f"{name[0]}7": np.convolve(_L, taps).tolist() for name, taps in _FIVE.items()},
    "O7": np.convolve(_S, _FIVE["R5"]).tolist(),
}
"""Level, edge, spot, wave, ripple and oscillation, by length."""


class Laws(Features, frozen=True):
    """Responses to Laws' masks, gathered over a window."""

    kind: Literal["laws"] = "laws"
    masks: tuple[str, ...] = Field(
        ("E5L5", "E5S5", "L5S5", "R5R5"),
        min_length=1,
        max_length=256,
        description="Two vectors each: the first runs down the rows, the second along the "
        f"columns. The vectors are {', '.join(VECTORS)}.",
    )
    statistic: Statistic = Field(
        "mean absolute", description="How the responses in a window become one number."
    )
    window: int = Field(7, ge=1, le=255, description="Width of the window, in pixels.")

    @field_validator("masks")
    @classmethod
    def _check_masks(cls, masks: tuple[str, ...]) -> tuple[str, ...]:
        for mask in masks:
            if mask[:2] not in VECTORS or mask[2:] not in VECTORS:
                raise ValueError(f"{mask!r} is not a mask. Join two of {', '.join(VECTORS)}.")
        return masks

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        return for_channels(["".join(mask) for mask in self._vectors(spacing)], channels)

    def compute(self, image: Block) -> Block:
        window = image.spacing.window(self.window)

        def energy(channel: Floats, mask: tuple[str, ...], out: Floats) -> None:
            taps = [[1], *(VECTORS[name] for name in mask)][-3:]
            gather(self.statistic, correlate(channel, taps), window, out)

        return measure_channels(image, energy, self._vectors(image.spacing))

    def halo(self, spacing: Spacing) -> Triple:
        longest = max(len(VECTORS[name]) for mask in self._vectors(spacing) for name in mask)
        gathered = reach(self.statistic, spacing.window(self.window))
        return triple(np.add(spacing.steps(longest // 2), gathered))

    def _vectors(self, spacing: Spacing) -> list[tuple[str, ...]]:
        pairs = [(mask[:2], mask[2:]) for mask in self.masks]
        if not spacing.volumetric:
            return [*pairs]
        # A level vector makes the third, and every order is used, so that no axis is special.
        orders = (itertools.permutations((f"L{pair[0][1]}", *pair)) for pair in pairs)
        return list(dict.fromkeys(itertools.chain.from_iterable(orders)))
