"""The pixel size that a model was trained at, and whether another image shares it."""

import warnings
from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
import pydantic

from napari_texseg.pipeline.source import Source
from napari_texseg.stages.block import Spacing
from napari_texseg.stages.settings import Settings

_TOLERANCE = 0.1  # textures that differ less than this in size look alike


class Geometry(Settings, frozen=True):
    spatial_dims: Literal[2, 3] = 2
    pixel_size: tuple[pydantic.PositiveFloat, ...] | None = None
    unit: str | None = None

    @pydantic.model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.pixel_size is not None and len(self.pixel_size) != self.spatial_dims:
            raise ValueError("there must be one pixel size for each spatial axis")
        return self

    @classmethod
    def of(cls, sources: Sequence[Source], volumetric: bool) -> Self:
        """The geometry of training images: planar, unless they and the method allow volumes."""
        volumes = [source.spatial_dims == 3 for source in sources]
        if any(volumes) and not volumetric:
            warnings.warn("This method is planar, so it runs plane by plane.", stacklevel=4)
        if not (volumetric and all(volumes)):
            sources = [source.by_planes() for source in sources]
        first = next((source for source in sources if source.pixel_size), sources[0])
        return cls(spatial_dims=first.spatial_dims, pixel_size=first.pixel_size, unit=first.unit)

    @property
    def spacing(self) -> Spacing:
        return Spacing.of(self.pixel_size or (1.0,) * self.spatial_dims)

    def conform(self, source: Source) -> Source:
        """The source as the model reads it. An image of unknown pixel size is taken to match."""
        if self.spatial_dims == 2:
            source = source.by_planes()
        elif source.spatial_dims == 2:
            raise ValueError(
                "The model was trained on volumes, but this image is read as planes. Give it a "
                "volume, or train a model with spatial_dims=2."
            )
        if self.pixel_size and source.pixel_size:
            ratios = np.divide(source.pixel_size, self.pixel_size) * _factor(source.unit, self.unit)
            if np.abs(np.log(ratios)).max() > _TOLERANCE:
                theirs, own = (
                    _size(source.pixel_size, source.unit),
                    _size(self.pixel_size, self.unit),
                )
                raise ValueError(
                    f"This image's pixel size (spacing) is {theirs}, but the model's is {own}, so "
                    "its textures would look different. Resample the image, or train a model at "
                    "this pixel size."
                )
        return source


def _factor(unit: str | None, target: str | None) -> float:
    if not unit or not target or unit == target:
        return 1.0
    import pint  # slow to load, and seldom needed

    try:
        return float(pint.Quantity(1.0, unit).m_as(target))
    except pint.PintError as error:
        raise ValueError(
            f"This image's pixel size is in {unit}, but the model's is in {target}."
        ) from error


def _size(pixel_size: tuple[float, ...], unit: str | None) -> str:
    return f"{' x '.join(f'{size:.4g}' for size in pixel_size)} {unit or ''}".strip()
