"""Whatever the user passes, as the pipeline's sources and strokes."""

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack

from napari_texseg.io.layers import is_layer, layer_source, layer_strokes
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
    unit: str | None
    """The unit of `spacing`, such as "um"."""
    level: int
    """Which level of a multiscale layer to read. 0, the finest, is the default."""
    mask: object
    """True where pixels are to be segmented. The others get label 0."""


def read(
    image: object, labels: object = None, cache: Cache | None = None, **reading: Unpack[Reading]
) -> tuple[Source, Strokes | None]:
    if unknown := reading.keys() - Reading.__annotations__.keys():
        raise TypeError(f"There is no option {unknown.pop()!r}.")
    options: dict[str, Any] = {"cache": cache, **reading}
    level = options.pop("level", 0)
    first = image[0] if isinstance(image, list | tuple) and image else image
    if is_layer(first):
        source = layer_source(image, level=level, **options)
        if is_layer(labels):
            return source, layer_strokes(labels, first, source, level)
    else:
        source = Source.of(image, mask=_pixels(options.pop("mask", None)), **options)
    return source, None if labels is None else Strokes.of(_pixels(labels), source.shape)


def _pixels(drawing: Any) -> object:
    """A layer's array, where the image is a bare array and so has no place on screen."""
    if not is_layer(drawing):
        return drawing
    if isinstance(drawing.data, list):
        raise TypeError(f"To use {drawing.name}, pass the Image layer itself, not its data.")
    return drawing.data[0] if drawing.multiscale else drawing.data
