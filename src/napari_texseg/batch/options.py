"""What a batch is asked to do."""

from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveFloat

from napari_texseg.io.image_file import ImageFile
from napari_texseg.io.images import read_labels
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.limits import MAX_CLASSES
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.source import Source
from napari_texseg.stages.settings import Settings

_CACHE_BYTES = 128 * 2**20  # enough to describe an image of one tile only once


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

    def source(self, image: ImageFile, cache: Cache | None = None) -> Source:
        if self.unit and self.spacing is None:
            raise ValueError(f"The unit {self.unit} needs a pixel size. Give the spacing too.")
        return image.source(
            channel_axis=self.channel_axis,
            spatial_dims=self.spatial_dims,
            spacing=self.spacing,
            unit=self.unit,
            mask=self.mask and read_labels(self.mask),
            cache=cache or Cache(_CACHE_BYTES),
        )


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
