"""What the Batch dock does off the GUI thread."""

import contextlib
import math
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import dask.array as da
import numpy as np

from napari_texseg.api.segmentation import fit_sources
from napari_texseg.batch.folder import earlier_results
from napari_texseg.batch.inputs import find_images
from napari_texseg.batch.options import Options
from napari_texseg.batch.results import Advanced, Result, Started
from napari_texseg.batch.run import run
from napari_texseg.io import strokes_file
from napari_texseg.io.image_file import ImageFile
from napari_texseg.io.images import is_zarr, read_image, read_labels
from napari_texseg.io.painted import painted_strokes
from napari_texseg.pipeline.cache import Cache
from napari_texseg.pipeline.job import Job
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.source import Array, Source, load
from napari_texseg.pipeline.trained import Trained
from napari_texseg.viewer.reports import Progress
from napari_texseg.viewer.segment.classes import Classes

_STEPS = 100  # of the progress bar, for each image
_OVERVIEW = 2048  # the side of the coarsest level that is made for a large image


class Listing(NamedTuple):
    images: list[Path]
    painted: set[Path]
    results: list[Result]  # of earlier batches
    classes: Classes  # as they were when last painted


class Picture(NamedTuple):
    path: Path
    file: ImageFile
    source: Source
    levels: list[Array]


def strokes_path(folder: Path, image: Path) -> Path:
    """With the image's suffix, so that a.png and a.tif never share strokes."""
    return folder / f"{image.name}{strokes_file.SUFFIX}"


def survey(folder: Path, strokes: Path, output: Path) -> Generator[None, None, Listing]:
    if not folder.is_dir() or is_zarr(folder):
        raise ValueError(f"{folder} is not a folder of images. Choose the folder that holds them.")
    if (images := find_images([folder])) == [folder]:
        raise ValueError(f"{folder} holds no PNG, JPEG, TIFF or OME-Zarr image. Choose another.")
    yield
    painted = {image for image in images if strokes_path(strokes, image).exists()}
    listed = {image.resolve(): image for image in images}
    results = [at.but(path=listed[at.path]) for at in earlier_results(output) if at.path in listed]
    classes, files = Classes(), [strokes_path(strokes, image) for image in painted]
    if files:
        with contextlib.suppress(ValueError):  # a damaged file is reported when it is needed
            latest = strokes_file.read_strokes(max(files, key=lambda at: at.stat().st_mtime_ns))
            classes = Classes(dict(latest.names), dict(latest.colours))
    return Listing(images, painted, results, classes)


def picture(path: Path, options: Options) -> Generator[None, None, Picture]:
    file = read_image(path)
    source = options.source(file)
    yield
    levels = [file.data, *file.levels]
    if source.lazy and not file.levels:
        planar = [axis.name in "yx" for axis in file.axes]
        while max(np.compress(planar, levels[-1].shape)) > 2 * _OVERVIEW:
            thinned = tuple(slice(None, None, 4 if wide else 1) for wide in planar)
            levels.append(da.asarray(levels[-1])[thinned])
        if levels[1:] and math.prod(source.shape[:-2]) == 1:
            levels[-1] = load(levels[-1])  # or the window would wait while the whole file is read
    return Picture(path, file, source, levels)


def stored_labels(result: Result, shape: tuple[int, ...]) -> Generator[None, None, list[Array]]:
    """A result's labels, with any coarser levels."""
    yield
    path = result.outputs["labels"]
    labels = read_labels(path)
    if isinstance(labels, np.ndarray):
        return [labels.reshape(shape)]
    return [labels, *read_image(path).levels]


def check_names(model: Trained, classes: Classes) -> None:
    """Strokes can train a model further only if their ids mean the same."""
    for label, name in model.names.items():
        if classes.names.get(label, name) != name:
            raise ValueError(
                f'Class {label} is "{name}" in the model, but "{classes.name(label)}" in the '
                "strokes. Rename it if they are the same, or else start from the strokes alone."
            )


@dataclass(frozen=True)
class Recipe:
    """A model, as it is or trained further, or a method; and the strokes files to learn from."""

    start: Trained | Method
    strokes: dict[Path, Path]  # by image
    options: Options
    classes: Classes

    def train(self) -> Generator[Progress, None, Trained]:
        """As `texseg fit` does."""
        base = self.start if isinstance(self.start, Trained) else None
        if not self.strokes:
            if base:
                return base
            raise ValueError(
                "No image is painted. Click one in the table, press Mark and paint each texture "
                "with its own class, or start from a model."
            )
        cache, sources, strokes = Cache(), [], []
        for done, (image, file) in enumerate(self.strokes.items()):
            yield Progress(f"Reading {image.name}…", done, len(self.strokes))
            sources.append(self.options.source(read_image(image), cache))
            strokes.append(painted_strokes(file, sources[-1]))
        yield Progress("Learning the strokes…")
        method = self.start.method if isinstance(self.start, Trained) else self.start
        model = fit_sources(sources, strokes, method, None, base)
        names = {at: name for at, name in self.classes.names.items() if at in model.classes}
        colours = {at: self.classes.colour(at) for at in model.classes}
        return model.but(names=model.names | names, colours=colours)

    def preview(self, model: Trained, path: Path) -> Generator[Progress, None, list[Array]]:
        """The labels that the batch would write, or none for an image that is left on disk."""
        source = self.options.source(read_image(path))
        if source.lazy:
            return []
        file = self.strokes.get(path)
        job = Job(model, source, painted_strokes(file, source) if file else None)
        labels = np.empty(source.shape, model.label_dtype)
        total = len(source.planes) * len(job.tiling.tiles(self.options.tile))
        for done, (index, step) in enumerate(job.results(self.options.tile), 1):
            labels[index] = step.labels
            yield Progress(f"Labelling {path.name}…", done, total)
        return [labels]

    def label(self, images: list[Path], output: Path) -> Generator[object, None, Trained]:
        """As `texseg predict` does. It yields the batch's first `Started`, and each `Result`."""
        model = yield from self.train()
        events = run(images, output, model, self.options, strokes=self.strokes)
        with contextlib.closing(events):
            for event in events:
                if isinstance(event, Started):
                    started, done = event, 0
                elif isinstance(event, Advanced):
                    done = _STEPS * event.done // event.total
                if isinstance(event, Result) or (event == started and started.number == 1):
                    yield event
                text = f"Labelling {started.number} of {started.total}: {started.path.name}…"
                yield Progress(text, _STEPS * (started.number - 1) + done, _STEPS * started.total)
        return model
