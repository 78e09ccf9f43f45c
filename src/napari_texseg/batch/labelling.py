"""One image, labelled into files. Tiles may be computed anywhere; only this process writes."""

from __future__ import annotations

import math
from collections.abc import Generator, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from napari_texseg.api.segmentation import found_regions, trained_job
from napari_texseg.batch.options import Afresh, Options
from napari_texseg.batch.overlay import Overlay
from napari_texseg.batch.results import Advanced, Result
from napari_texseg.batch.review import Review, review
from napari_texseg.io.colours import class_colour
from napari_texseg.io.image_file import Axis, ImageFile
from napari_texseg.io.images import open_output
from napari_texseg.pipeline.job import Job, Step, last
from napari_texseg.pipeline.lazy import each_tile
from napari_texseg.pipeline.places import Window
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes
from napari_texseg.pipeline.trained import Trained

if TYPE_CHECKING:
    from distributed import Client

_TIFF_VALUES = 2**26  # a TIFF is put together in memory, so larger outputs are OME-Zarr


class _Tile(NamedTuple):
    at: tuple[slice, ...]
    labels: np.ndarray
    probabilities: np.ndarray | None = None


def file_names(stem: str, shape: tuple[int, ...], classes: int, options: Options) -> dict[str, str]:
    """The outputs' names, by kind."""

    def suffix(values: int) -> str:
        return "ome.zarr" if options.zarr or values > _TIFF_VALUES else "tif"

    suffixes = {
        "labels": suffix(math.prod(shape)),
        "probabilities": suffix(math.prod(shape) * classes),
        "overlay": "png",
    }
    return {kind: f"{stem}.{kind}.{suffixes[kind]}" for kind in options.kinds}


class Labelling:
    """Making it trains the model, if there is none yet, and checks that it suits the image."""

    def __init__(
        self,
        image: ImageFile,
        source: Source,
        strokes: Strokes | None,
        model: Trained | Afresh,
        options: Options,
    ) -> None:
        self._source, self._options = source, options
        self._axes, self._rgb = image.label_axes(source), image.rgb
        self._work = work = _prepared(source, strokes, model, options)
        self.classes = work.model.classes if isinstance(work, Job) else (*range(1, work.max() + 1),)
        self._review = review(work) if isinstance(work, Job) else Review()
        self._names: dict[int, str] = {}
        if isinstance(model, Trained):
            self._names, colours = model.names, model.colours
        else:  # it is its own training image
            self._review, colours = self._review._replace(unlike=False), {}
        self._colours = {at: colours.get(at, class_colour(at)) for at in self.classes}

    def write(
        self, path: Path, files: dict[str, Path], client: Client | None
    ) -> Generator[Advanced, None, Result]:
        source, classes, axes = self._source, self.classes, self._axes
        labels = open_output(files["labels"], source.shape, np.min_scalar_type(classes[-1]), axes)
        overlay = Overlay(source, self._rgb) if "overlay" in files else None
        planes, at = None, int(axes[0].name == "t")  # the classes are channels, which follow time
        if "probabilities" in files:
            shape = (*source.shape[:at], len(classes), *source.shape[at:])
            named = (*axes[:at], Axis("c"), *axes[at:])
            planes = open_output(files["probabilities"], shape, np.dtype(np.float32), named)
        pixels = np.zeros((*source.leading, len(classes)), np.int64)
        total, tiles = self._tiles(client)
        for done, tile in enumerate(tiles, 1):
            labels[tile.at] = tile.labels
            if overlay:
                overlay[tile.at] = tile.labels
            if planes and tile.probabilities is not None:
                index = (*tile.at[:at], slice(None), *tile.at[at:])
                planes[index] = np.moveaxis(tile.probabilities, 0, at)
            counts = [np.count_nonzero(tile.labels == label) for label in classes]
            pixels[tile.at[: len(source.leading)]] += counts
            yield Advanced(path, done, total)
        for output in filter(None, (labels, planes)):
            output.finish(self._colours, self._names)
        if overlay:
            overlay.save(files["overlay"], self._colours)
        return Result(
            path=path,
            outputs=files,
            classes=classes,
            pixels=pixels.reshape(-1, len(classes)).tolist(),
            pixel_area=source.pixel_size and math.prod(source.pixel_size),
            unit=source.unit and source.unit + "²³"[source.spatial_dims - 2],
            **self._review._asdict(),
        )

    def _tiles(self, client: Client | None) -> tuple[int, Iterator[_Tile]]:
        work, tile = self._work, self._options.tile
        if isinstance(work, Job):
            total = len(work.source.planes) * len(work.tiling.tiles(tile))
            return total, each_tile(work, partial(_tile, self._options.probabilities), tile, client)
        source = self._source
        places = [source.index(plane, Window.whole(source.extent)) for plane in source.planes]
        return len(places), (_Tile(at, work[at]) for at in places)


def _prepared(
    source: Source, strokes: Strokes | None, model: Trained | Afresh, options: Options
) -> Job | np.ndarray:
    """A job or, from a method that finds regions without a model, the labels themselves."""
    if isinstance(model, Trained):
        return Job(model, source, strokes)
    if strokes is not None or not model.method.clusterer.final:
        return trained_job(source, strokes, model.method, model.n_classes)
    if options.probabilities:
        raise ValueError("Without labels, this method finds regions but no probabilities.")
    return found_regions(source, model.method, model.n_classes)


def _tile(probabilities: bool, job: Job, plane: int, core: Window, steps: Iterator[Step]) -> _Tile:
    step, at = last(steps), job.source.index(plane, core)
    shape = [part.stop - part.start for part in at]
    planes = step.probabilities.reshape(-1, *shape) if probabilities else None
    return _Tile(at, step.labels.reshape(shape), planes)
