"""Whole methods: train, segment, or watch the steps."""

import warnings
from collections.abc import Iterator, Sequence
from typing import Unpack

from napari_texseg.api.inputs import Reading, read
from napari_texseg.api.model import Model, labels_of
from napari_texseg.pipeline import fit as training
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.discover import Discovery, check_count, discover, regions
from napari_texseg.pipeline.job import Job, Step
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.presets import as_method
from napari_texseg.pipeline.source import Array, Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Trained


def segment(
    image: object,
    labels: object = None,
    *,
    method: str | Method = "default",
    n_classes: int | None = None,
    iterations: int | None = None,
    tile: int | None = None,
    **reading: Unpack[Reading],
) -> Array:
    """Segment an image by texture, from strokes or without any.

    Parameters
    ----------
    image : array or Image layer
        A dask or zarr array gives a lazy dask array. A list of layers gives the channels.
    labels : array, Labels layer or Shapes layer, optional
        Strokes, with 0 where nothing is painted. Without them, the classes are found.
    method : str or Method
        "default", "hsiao", "laws", "schwartz", or settings of your own.
    n_classes : int, optional
        How many classes to find, if there are no labels. By default that is found too.
    iterations : int, optional
        The number of spatial steps, in place of the method's. 0 leaves them out.
    tile : int, optional
        The width of the tiles in pixels. By default it is chosen to bound the memory.
    channel_axis : int, optional
        The axis that holds the channels, such as -1 for RGB.
    spatial_dims : {2, 3}, optional
        Axes before the spatial ones are independent. A 3D array is a volume by default.
    spacing : float or sequence of float, optional
        The pixel size along each spatial axis.
    unit : str, optional
        The unit of `spacing`, such as "um".
    level : int, optional
        Which level of a multiscale layer to read; the finest by default.
    mask : array or layer, optional
        True where pixels are to be segmented.

    Returns
    -------
    array
        The painted ids, or clusters from 1, in the image's shape without its channels.
        Masked, NaN and infinite pixels get 0.
    """
    method = as_method(method, iterations)
    source, strokes = read(image, labels, **reading)
    if strokes is None and method.clusterer.final:
        return found_regions(source, method, n_classes)
    return labels_of(trained_job(source, strokes, method, n_classes), tile)


def steps(
    image: object,
    labels: object = None,
    *,
    method: str | Method = "default",
    n_classes: int | None = None,
    iterations: int | None = None,
    **reading: Unpack[Reading],
) -> Iterator[Step]:
    """Like `segment` on one plane or volume, but yields every step on the way, from step 0."""
    source, strokes = read(image, labels, **reading)
    job = trained_job(source, strokes, as_method(method, iterations), n_classes)
    if len(job.source.planes) > 1:
        raise ValueError(
            f"This image has {len(job.source.planes)} planes. Step through one of them."
        )
    return job.steps(0, Window.whole(job.source.extent))


def fit(
    images: object,
    labels: object = None,
    *,
    method: str | Method = "default",
    n_classes: int | None = None,
    iterations: int | None = None,
    base: Model | None = None,
    **reading: Unpack[Reading],
) -> Model:
    """Train a model on one image and its labels, or on a list of each. Sizes may differ.

    Without labels, the classes of one image are found. A `base` model is trained further: it
    keeps its method and normalisation, and gains any new classes. For several images, `mask`
    may be a list too. The other options are those of `segment`.
    """
    method, cache = as_method(method, iterations), Cache()
    images, masks = _listed(images), _listed(reading.pop("mask", None))
    masks = masks * len(images) if len(masks) == 1 else masks
    drawings = [None] * len(images) if labels is None else _listed(labels)
    if not len(images) == len(drawings) == len(masks):
        raise ValueError(
            f"There are {len(images)} images and {len(drawings)} label images. "
            "Give one label image, and at most one mask, for each."
        )
    pairs = [
        read(image, drawn, cache, **reading | {"mask": mask})
        for image, drawn, mask in zip(images, drawings, masks, strict=True)
    ]
    strokes = None if labels is None else [drawn or Strokes.none() for _, drawn in pairs]
    return Model.of(fit_sources([source for source, _ in pairs], strokes, method, n_classes, base))


def fit_sources(
    sources: Sequence[Source],
    strokes: Sequence[Strokes] | None,
    method: Method,
    count: int | None,
    base: Trained | None,
) -> Trained:
    if strokes is not None:
        _refuse_count(count)
        return training.fit(sources, strokes, method, base)
    if len(sources) != 1 or base:
        raise ValueError("Give labels for each image. Without labels, fit takes one image only.")
    return _discovered(sources[0], method, count).model


def trained_job(source: Source, strokes: Strokes | None, method: Method, count: int | None) -> Job:
    """A job whose model is learned from the image itself."""
    if strokes is None:
        model, strokes = _discovered(source, method, count)
    else:
        _refuse_count(count)
        model = training.fit([source], [strokes], method)
    return Job(model, source, strokes)


def found_regions(source: Source, method: Method, count: int | None) -> Array:
    found = regions(source, method, count)
    _mention_shortfall(int(found.max()), count)
    return found


def _discovered(source: Source, method: Method, count: int | None) -> Discovery:
    check_count(count)
    found = discover(source, method, count)
    _mention_shortfall(len(found.model.classes), count)
    return found


def _mention_shortfall(found: int, count: int | None) -> None:
    if found < (count or 2):
        wanted = f", not {count}" if count else ""
        warnings.warn(f"Only {found} class(es) could be told apart{wanted}.", stacklevel=5)


def _refuse_count(count: int | None) -> None:
    if count is not None:
        raise ValueError(
            "Give either labels or n_classes: the labels already say what the classes are."
        )


def _listed(items: object) -> list[object]:
    return list(items) if isinstance(items, list | tuple) else [items]
