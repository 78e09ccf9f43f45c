"""The default features: tone and filter energies at four scales, on a grid of cells."""

import functools
import math
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from napari_texseg.stages.block import Block, Floats, Spacing, Triple, expand, triple
from napari_texseg.stages.cells import gaussian_taps
from napari_texseg.stages.features.base import Features
from napari_texseg.stages.features.energies import (
    ACROSS_PLANES,
    IN_PLANE,
    ISOTROPIC,
    energies,
    halved,
)
from napari_texseg.stages.filters import correlate
from napari_texseg.stages.threads import each

GRAIN, SPOT, SURROUNDINGS = "grain", "spot", "surroundings"
"""The views of a cell. Each plane's name starts with one of them."""

TONE, RELIEF = "tone", "relief"
"""The measures that are in the image's units. Energies are given as logarithms."""

DIRECTION = "direction"
"""How much the edges run one way, whichever that is."""

_MEASURES = (TONE, *ISOTROPIC, *IN_PLANE, *ACROSS_PLANES)
_SPOTS = ("bright spots", "dark spots")
_BLUR = {GRAIN: 0.7, SPOT: 0.0, SURROUNDINGS: 2.0}  # in cells
_LEVELS = 4
_CELL = 4
_FLOOR = 0.003  # of the image's spread: fainter texture than this counts as flat
_FEW_CHANNELS = 8
_BACKDROP = 6.0  # in cells: the blur of the tone that relief is measured from


class Plane(NamedTuple):
    """What one feature measures."""

    view: str
    channel: int  # 0 is the mean of the image's channels, and the rest are departures from it
    level: int
    measure: str

    @property
    def name(self) -> str:
        size = "" if self.measure in (TONE, RELIEF) else f", {2**self.level} px"
        colour = f", colour {self.channel}" if self.channel else ""
        return f"{self.view}: {self.measure}{size}{colour}"

    @classmethod
    def named(cls, name: str) -> "Plane | None":
        """The plane of that name, or None for another family's."""
        pattern = rf"({'|'.join(_BLUR)}): ([^,]+)(?:, ([1248]) px)?(?:, colour (\d+))?"
        if found := re.fullmatch(pattern, name):
            view, measure, size, channel = found.groups()
            return cls(view, int(channel or 0), int(size or 1).bit_length() - 1, measure)
        return None


class Texture(Features, frozen=True):
    """Three views of each cell of 4x4 pixels.

    The grain is its fine, oriented texture. The spot is its own tone and roughness, and the
    surroundings are the same over a wider area and at coarser scales; neither has an orientation.
    """

    kind: Literal["texture"] = "texture"
    finest_grain: Literal[1, 2] = Field(
        1,
        description="The smallest scale of the grain, in pixels. With 2 it does not see the "
        "camera's noise, focus and compression.",
    )

    def names(self, channels: int, spacing: Spacing) -> list[str]:
        return [plane.name for plane in self._planes(channels, spacing)]

    def cell(self, spacing: Spacing) -> Triple:
        return _step(2, spacing)

    def alignment(self, spacing: Spacing) -> Triple:
        return _step(_LEVELS - 1, spacing)

    def halo(self, spacing: Spacing) -> Triple:
        def reach(blur: float) -> np.ndarray:
            radii = [len(taps) // 2 for taps in _taps(blur, spacing)]
            return np.asarray(np.multiply(radii, self.cell(spacing)))

        filters = np.multiply(spacing.steps(3), self.alignment(spacing))
        return triple(reach(_BLUR[SURROUNDINGS]) + np.maximum(filters, reach(_BACKDROP)))

    def compute(self, image: Block) -> Block:
        spacing, cell = image.spacing, self.cell(image.spacing)
        planes = self._planes(len(image.data), spacing)
        shape = triple(-(-np.array(image.shape) // cell))
        out = np.empty((len(planes), *shape), np.float32)

        def finish(index: int, measured: list[dict[str, Floats]]) -> None:
            plane = planes[index]
            out[index] = self._plane(plane, measured[plane.level], spacing, shape)

        for channel, values in enumerate(_mean_and_departures(image.data)):
            own = [index for index, plane in enumerate(planes) if plane.channel == channel]
            levels = 1 + max(planes[index].level for index in own)
            each(functools.partial(finish, measured=self._pyramid(values, spacing, levels)), own)
        return image.on_cells(out, cell)

    def _plane(
        self, plane: Plane, measured: dict[str, Floats], spacing: Spacing, shape: Triple
    ) -> Floats:
        view, _, level, measure = plane

        def on_cells(values: Floats, blur: float = _BLUR[view]) -> Floats:
            values = expand(values, _cells_in(level, spacing), shape)
            return correlate(values, _taps(blur, spacing)) if blur else values

        if measure == TONE:
            return on_cells(measured[TONE])
        if measure == RELIEF:
            return on_cells(on_cells(measured[TONE], 0) - on_cells(measured[TONE], _BACKDROP))
        if measure == DIRECTION:
            x, y, up, down = (measured[name] + _FLOOR for name in IN_PLANE[:4])
            blur = max(_BLUR[view], _BLUR[GRAIN])
            upright, slanted = (on_cells(np.log(ratio), blur) for ratio in (x / y, up / down))
            return np.sqrt(upright * upright + slanted * slanted)
        # Spots are often 0, where a fixed floor would not follow the image's gain.
        floor = _FLOOR + 0.05 * measured["edges"] if measure in _SPOTS else _FLOOR
        return on_cells(np.log(measured[measure] + floor))

    def _planes(self, channels: int, spacing: Spacing) -> tuple[Plane, ...]:
        return _planes(channels, spacing.volumetric, self.finest_grain - 1)

    def _pyramid(self, values: Floats, spacing: Spacing, levels: int) -> list[dict[str, Floats]]:
        """Each level's energies, on the cells or on its own pixels where those are larger."""
        rim, measured = np.array(spacing.steps(1)), []
        spare = -np.array(values.shape) % self.alignment(spacing)
        for level in range(levels):
            padded = np.pad(values, np.c_[rim, rim + spare * (level == 0)], "symmetric")
            step = _step(level, spacing)
            cell = triple(np.maximum(np.floor_divide(self.cell(spacing), step), 1))
            found = energies(padded, cell, spacing.volumetric)
            measured.append(dict(zip(_MEASURES, found, strict=False)))
            if level + 1 < levels:
                values = halved(padded, spacing.volumetric, _step(level + 1, spacing)[0] > step[0])
        return measured


@functools.lru_cache(64)
def _taps(blur: float, spacing: Spacing) -> list[np.ndarray]:
    depth = _step(2, spacing)[0] * spacing.z / min(spacing[1:])
    return [gaussian_taps(blur * share) for share in (min(_CELL / depth, 1), 1, 1)]


@functools.lru_cache(64)
def _cells_in(level: int, spacing: Spacing) -> Triple:
    """The cells that share one of a level's values."""
    return triple(-(-np.array(_step(level, spacing)) // _step(2, spacing)))


def _step(level: int, spacing: Spacing) -> Triple:
    """The pixels in one of a level's. Slices are only merged once they are no thicker than it."""
    if not spacing.volumetric:
        return 1, 2**level, 2**level
    thickness = max(round(math.log2(spacing.z / min(spacing[1:]))), 0)
    return 2 ** max(level - thickness, 0), 2**level, 2**level


@functools.cache
def _planes(channels: int, volumetric: bool, first_grain: int) -> tuple[Plane, ...]:
    oriented = IN_PLANE + ACROSS_PLANES * volumetric
    wanted = [
        (GRAIN, 0, 2, ISOTROPIC[1:] + oriented),
        (SPOT, 0, 2, ISOTROPIC),
        (SURROUNDINGS, 0, _LEVELS, ISOTROPIC),
    ]
    for channel in range(1, channels + (channels > 3)):
        few = channels <= _FEW_CHANNELS
        wanted += [
            (GRAIN, channel, 1 + few, ISOTROPIC[: 3 if few else 1]),
            (SPOT, channel, 0, ()),
            (SURROUNDINGS, channel, 3 if few else 1, ISOTROPIC[:1]),
        ]
    planes = []
    for view, channel, levels, measures in wanted:
        planes.append(Plane(view, channel, 0, TONE))
        planes += [Plane(view, channel, 0, RELIEF)] * (view != GRAIN and channel == 0)
        first = first_grain if view == GRAIN else 0
        planes += [
            Plane(view, channel, first + n, name) for n in range(levels) for name in measures
        ]
    planes += [Plane(view, 0, n, DIRECTION) for view in (SPOT, SURROUNDINGS) for n in range(2)]
    return tuple(planes)


def _mean_and_departures(channels: Floats) -> Iterator[Floats]:
    """Most texture is shared by the channels, so their mean gets the most filters."""
    if len(channels) == 1:
        yield channels[0]
        return
    mean = channels.mean(axis=0)
    yield mean
    if len(channels) == 3:
        yield (channels[0] - channels[2]) * np.float32(0.7)
        yield (channels[1] - mean) * np.float32(1.2)
    else:
        yield from (channel - mean for channel in channels[: 1 if len(channels) == 2 else None])
