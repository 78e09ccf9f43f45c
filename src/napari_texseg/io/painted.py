"""A strokes file of one image, read as the pipeline's strokes."""

from pathlib import Path

import numpy as np

from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.io.layer_grid import Grid
from napari_texseg.io.layer_shapes import Shape
from napari_texseg.io.strokes_file import PaintedImage, StrokesFile, read_strokes
from napari_texseg.pipeline.source import Source
from napari_texseg.pipeline.strokes import Strokes


def painted_strokes(path: Path, source: Source) -> Strokes:
    record = only_image(read_strokes(path), path, source)
    if record.paint:
        starts, lengths, labels = np.array(record.paint.runs, np.int64).reshape(-1, 3).T
        skipped = starts - (np.cumsum(lengths) - lengths)
        return Strokes.at(
            np.arange(lengths.sum()) + skipped.repeat(lengths), labels.repeat(lengths)
        )
    shapes = [Shape(at.kind, np.array(at.vertices), at.width, at.label) for at in record.outlines]
    drawn = _pixel_grid((), shapes[0].vertices.shape[1] if shapes else 2)
    image = _pixel_grid(record.shape, len(record.shape))
    channel_axis = record.axes.index("C") if "C" in record.axes else None
    return Drawing(drawn, shapes=tuple(shapes[::-1])).strokes(image, channel_axis)[0]


def only_image(content: StrokesFile, path: Path, source: Source) -> PaintedImage:
    """The file's one record, which must be of the source's pixels."""
    if len(content.images) > 1:
        raise ValueError(f"{path.name} holds strokes of several images. Save one file for each.")
    (record,) = content.images
    plain = tuple(n for n, letter in zip(record.shape, record.axes, strict=False) if letter != "C")
    if (shape := record.paint.shape if record.paint else plain) != source.shape:
        raise ValueError(
            f"{path.name} holds strokes of shape {shape}, but the image has shape {source.shape}. "
            "Read the image's axes as when it was painted, or move that file away."
        )
    return record


def _pixel_grid(shape: tuple[int, ...], ndim: int) -> Grid:
    return Grid(shape, np.eye(ndim), np.zeros(ndim), ("pixel",) * ndim)
