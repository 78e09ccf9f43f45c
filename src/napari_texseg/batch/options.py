"""What a batch is asked to do."""

from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from napari_texseg.io import strokes_file
from napari_texseg.io.image_file import ImageFile
from napari_texseg.io.images import read_labels, read_mask
from napari_texseg.io.painted import painted_strokes
from napari_texseg.io.units import parse_spacing, symbol
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.stages.settings import Settings

_CACHE_BYTES = 128 * 2**20  # enough to describe an image of one tile only once
_FEW_CLASSES = 8


class FileReading(Settings, frozen=True):
    """How to read every image. Each file decides whatever is left open."""

    channel_axis: int | None = Field(None, description="The axis that holds the channels.")
    spatial_dims: Literal[2, 3] | None = Field(
        None, description="2 takes a stack plane by plane, and 3 as a volume."
    )
    spacing: PositiveFloat | tuple[PositiveFloat, ...] | None = Field(
        None, description="The pixel size: one number, or one for each spatial axis."
    )
    unit: str | None = Field(None, description="The unit of the spacing, such as um.")
    mask: Path | None = Field(None, description="An image that is 0 where pixels are left out.")

    @model_validator(mode="before")
    @classmethod
    def _read_typed_spacing(cls, given: dict[str, Any]) -> dict[str, Any]:
        spacing, unit = given.get("spacing"), symbol(given.get("unit"))
        if isinstance(spacing, str):
            spacing, own = parse_spacing(spacing)
            if own and unit and own != unit:
                raise ValueError(f"the spacing is in {own}, but the unit is {unit}")
            unit = unit or own
        if unit and spacing is None:
            raise ValueError(f"the unit {unit} needs a pixel size, so give the spacing too")
        return given | {"spacing": spacing, "unit": unit}

    def source(self, image: ImageFile, cache: Cache | None = None) -> Source:
        return image.source(
            channel_axis=self.channel_axis,
            spatial_dims=self.spatial_dims,
            spacing=self.spacing,
            unit=self.unit,
            mask=self.mask and read_mask(self.mask),
            cache=cache or Cache(_CACHE_BYTES),
        )


def read_strokes(path: Path, source: Source) -> Strokes:
    """The strokes in a label image, or in a file that a dock saved."""
    if path.suffix.lower() == strokes_file.SUFFIX:
        return painted_strokes(path, source)
    strokes = Strokes.of(read_labels(path), source.shape)
    # A soft brush leaves values at the edges of a stroke that are no class.
    if len(strokes.ids) > _FEW_CLASSES:
        classes = np.searchsorted(strokes.ids, strokes.labels)
        changes = (np.diff(strokes.positions) == 1) & (np.diff(classes) != 0)
        edges = np.bincount(classes[1:], changes, len(strokes.ids)) / np.bincount(classes)
        if np.median(edges) > 0.5:
            raise ValueError(
                f"{path.name} holds {len(strokes.ids)} values that shade into each other, as in a "
                "photograph or from a soft brush. Paint one value for each class, with hard edges."
            )
    return strokes


class Options(FileReading, frozen=True):
    tile: int | None = Field(None, ge=16, description="The width of the tiles in pixels.")
    probabilities: bool = Field(False, description="Also write each class's probability.")
    overlay: bool = Field(False, description="Also write a picture of the labels on the image.")
    zarr: bool = Field(False, description="Write OME-Zarr whatever the image's size.")

    @property
    def kinds(self) -> list[str]:
        """The outputs that each image gets."""
        return ["labels", *(kind for kind in ("probabilities", "overlay") if getattr(self, kind))]


class Afresh(Settings, frozen=True):
    """In place of a model: learn each image's classes from its strokes, or find them."""

    method: Method
    n_classes: int | None = Field(None, ge=2, le=MAX_CLASSES)
