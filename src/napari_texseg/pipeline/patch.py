"""Part of an image in the stages' form, with its strokes and its remembered features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from napari_texseg.pipeline.cleaning import cleaned
from napari_texseg.pipeline.method import Description
from napari_texseg.pipeline.normalisation import Normalisation
from napari_texseg.pipeline.places import Place
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.block import Block, Bytes, Mask, Spacing
from napari_texseg.stages.features import Features

_SLOT_MULTIPLE = 32  # keeps each window of a contact sheet on the grid of cells


@dataclass(frozen=True, eq=False)
class Patch:
    """One place or, given several of one shape, a contact sheet of them side by side.

    On a sheet only the cores are valid. It is an `Example` for the stages.
    """

    source: Source
    places: tuple[Place, ...]
    normalisation: Normalisation
    spacing: Spacing
    strokes: Strokes
    ids: tuple[int, ...] = ()

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for patches with equal pixels."""
        windows = tuple((place.plane, place.window) for place in self.places)
        return (
            self.source.identity,
            self.source.spatial_dims,
            windows,
            self.normalisation,
            self.spacing,
        )

    @cached_property
    def image(self) -> Block:
        return self.source.cache.get(self.key, self._read)

    @cached_property
    def painted(self) -> Bytes:
        extent = self.source.extent
        drawings = [self.strokes.draw(at.plane, extent, at.window, self.ids) for at in self.places]
        return np.multiply(_side_by_side(drawings, "constant"), self.image.valid)

    def features(self, family: Features) -> Block:
        return self.described(Description(features=(family,)))

    def described(self, description: Description) -> Block:
        key = self.key, description.features, description.smoother, description.extra_channels
        return self.source.cache.get(key, lambda: description.describe(self.image))

    def strokes_of(self, painted: Bytes) -> Strokes:
        """Paint on this patch, as strokes on the source with the same numbers."""
        extent, positions, labels = self.source.extent, [], []
        for place, slot in zip(self.places, np.split(painted, len(self.places), 2), strict=True):
            core = slot[place.core.inside(place.window)]
            where = np.flatnonzero(core != 0)
            labels.append(core.ravel()[where])
            if core.shape != extent:
                points = np.add(np.unravel_index(where, core.shape), np.c_[place.core.start].T)
                where = np.ravel_multi_index(tuple(points), extent)
            positions.append(where + place.plane * np.prod(extent))
        return Strokes.at(np.concatenate(positions), np.concatenate(labels))

    def _read(self) -> Block:
        blocks = [
            cleaned(
                self.source.read(place.plane, place.window),
                self.normalisation,
                self.spacing,
                place.window.start,
            )
            for place in self.places
        ]
        if len(blocks) == 1:
            return blocks[0]
        cores = [block.valid & core_of(at) for block, at in zip(blocks, self.places, strict=True)]
        data = _side_by_side([block.data for block in blocks], "symmetric")
        return replace(
            blocks[0], data=data, valid=_side_by_side(cores, "constant"), origin=(0, 0, 0)
        )


def core_of(place: Place) -> Mask:
    """Which pixels of a place's window belong to its core."""
    core = np.zeros(place.window.shape, bool)
    core[place.core.inside(place.window)] = True
    return core


def _side_by_side(arrays: Sequence[np.ndarray], gutter: str) -> np.ndarray:
    if len(arrays) == 1:
        return arrays[0]
    *others, width = arrays[0].shape
    padding = [(0, 0)] * len(others) + [(0, _SLOT_MULTIPLE - width % _SLOT_MULTIPLE)]
    return np.concatenate([np.pad(array, padding, gutter) for array in arrays], -1)  # type: ignore[call-overload]
