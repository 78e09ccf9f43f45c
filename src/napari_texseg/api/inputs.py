"""Whatever the user passes, as the pipeline's sources and strokes."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes


class Reading(TypedDict, total=False):
    """How to read an image. These keywords mean the same in every function."""

    channel_axis: int | None
    """The axis that holds the channels, such as -1 for RGB."""
    spatial_dims: int | None
    """2 or 3. Axes before the spatial ones are independent, as in a time series."""
    spacing: float | Sequence[float] | None
    """The pixel size along each spatial axis."""
    mask: object
    """True where pixels are to be segmented. The others get label 0."""


def read(
    image: object, labels: object = None, cache: Cache | None = None, **reading: Unpack[Reading]
) -> tuple[Source, Strokes | None]:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"There is no option {unknown.pop()!r}.")
    source = Source.of(image, cache=cache, **reading)
    return source, None if labels is None else Strokes.of(labels, source.shape)
