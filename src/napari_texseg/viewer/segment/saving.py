"""Strokes saved and reopened with their images and classes."""

import contextlib
import os
from pathlib import Path

import numpy as np
from napari.layers import Image, Layer, Shapes

from napari_texseg.io import strokes_file
from napari_texseg.io.images import SUFFIXES
from napari_texseg.io.layer_grid import Grid
from napari_texseg.io.layer_shapes import CLASS, shapes_of
from napari_texseg.io.layers import READING, layer_axes
from napari_texseg.io.strokes_file import Outline, Paint, PaintedImage, read_strokes, write_strokes
from napari_texseg.viewer.placement import Placement
from napari_texseg.viewer.segment import brush, teaching
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.session import Session
from napari_texseg.viewer.segment.subject import Subject


def open_file(session: Session, path: str | Path) -> None:
    """Open a model or strokes."""
    if Path(path).suffix.lower() == strokes_file.SUFFIX:
        open_strokes(session, Path(path))
    else:
        teaching.open_model(session, path)


def save_strokes(session: Session, path: Path) -> None:
    """Every image's strokes that are of these classes, with the current image last."""
    subjects = [
        each
        for each in sorted(session.subjects.all, key=lambda each: each is session.subject)
        if each.strokes is not None
        and not brush.is_blank(each.strokes)
        and session.classes.agrees_with(each.strokes)
    ]
    if not subjects:
        raise ValueError("There are no strokes to save. Paint some first.")
    images = [_record(session, each, path.resolve().parent) for each in subjects]
    colours = {label: session.classes.colour(label) for label in session.ids}
    write_strokes(path, images, session.classes.names, colours)
    session.tell(f"Saved {path.name}.")


def open_strokes(session: Session, path: Path) -> None:
    """Strokes that are in use give way, and stay in the layer list."""
    content = read_strokes(path)
    classes = Classes(dict(content.names), dict(content.colours), set(content.colours))
    images: list[Image] = []
    with session.subjects.ignoring_redraws():
        for record in content.images:
            images.append(_image(session, record, path.resolve().parent, images))
        layers = [
            strokes_layer(*pair, classes) for pair in zip(content.images, images, strict=True)
        ]
        session.subjects.set_aside(lambda _: True)
        for record, image, layer in zip(content.images, images, layers, strict=True):
            reading = record.model_dump(include={"axes", "pixel_size", "unit"})
            image.metadata[READING] = image.metadata.get(READING, {}) | reading
            channels = tuple(_open_layer(session, name) for name in record.channels)
            session.viewer.add_layer(layer)
            session.subjects.pair(image, layer)
            session.subjects.configure(image, level=record.level, channels=channels)
    session.classes = classes
    session.subjects.choose(images[-1])
    session.choose(unlabelled=None, base=None, base_path=None)


def _record(session: Session, subject: Subject, folder: Path) -> PaintedImage:
    snapshot, image = subject.snapshot(session.cache), subject.image
    source, drawn = snapshot.source, isinstance(subject.strokes, Shapes)
    steps, unit = subject.pixel_steps(snapshot, source.spatial_dims, finest=True)
    sizes = np.linalg.norm(steps, axis=0)
    path = image.source.path
    with contextlib.suppress(ValueError):  # on another drive, it stays absolute
        path = path and Path(os.path.relpath(Path(path).resolve(), folder)).as_posix()
    return PaintedImage(
        name=image.name,
        path=path,
        shape=Grid.of(image).shape,
        axes=layer_axes(image),
        pixel_size=sizes.tolist() if unit or not np.allclose(sizes, 1) else None,
        unit=unit,
        level=subject.level,
        channels=[layer.name for layer in subject.channels],
        paint=None if drawn else Paint.of(snapshot.strokes, source.shape),
        outlines=outlines_of(subject.strokes, image) if drawn else (),
    )


def outlines_of(layer: Shapes, image: Image) -> list[Outline]:
    last = list(range(-min(layer.ndim, image.ndim), 0))
    mapping = Grid.of(layer).along(last).onto(Grid.of(image).along(last))
    zoom = abs(np.linalg.det(mapping.linear[-2:, -2:])) ** 0.5
    return [
        Outline(
            kind=shape.kind,
            vertices=mapping(shape.vertices[:, last]).tolist(),
            width=shape.width * zoom,
            label=shape.label,
        )
        for shape in shapes_of(layer)[::-1]
    ]


def _image(session: Session, record: PaintedImage, folder: Path, taken: list[Image]) -> Image:
    """The open layer of that file, or the file opened, or else an open layer of that name."""
    viewer, path = session.viewer, record.path and (folder / record.path).resolve()

    def find(by_path: bool) -> Image | None:
        fitting = [
            layer
            for layer in viewer.layers
            if isinstance(layer, Image) and layer not in taken
            if Grid.of(layer).shape == record.shape and record.level < len(layer.level_shapes)
            if not by_path or (layer.source.path and Path(layer.source.path).resolve() == path)
        ]
        named = [layer for layer in fitting if layer.name == record.name]
        return next(iter(named + fitting * by_path), None)

    # napari would run a script, and other readers may unpickle, so only pictures are opened.
    if find(True) is None and path and path.suffix.lower() in SUFFIXES and path.exists():
        viewer.open(str(path), plugin="napari", layer_type="image")
    image = find(True) or find(False)
    if image is None:
        raise ValueError(
            f'These strokes are of "{record.name}", of shape {record.shape}'
            f"{f', from {record.path}' if path else ''}. Open that image first, with that name."
        )
    for name in record.channels:
        _open_layer(session, name)
    return image


def _open_layer(session: Session, name: str) -> Image:
    if name not in session.viewer.layers or not isinstance(session.viewer.layers[name], Image):
        raise ValueError(f'These strokes also use "{name}" as a channel. Open that image first.')
    return session.viewer.layers[name]


def strokes_layer(record: PaintedImage, image: Image, classes: Classes) -> Layer:
    if record.paint:
        axis = record.axes.index("C") if "C" in record.axes else None
        layer = brush.labels_layer(
            record.paint.labels(), Placement.of(image, record.level, axis), classes
        )
    else:
        ndim = len(record.outlines[0].vertices[0]) if record.outlines else image.ndim
        layer = brush.shapes_layer(ndim, Placement.of(image))
        for each in record.outlines:
            layer.add(np.array(each.vertices), shape_type=each.kind, edge_width=each.width)
        layer.features = {CLASS: np.array([each.label for each in record.outlines], np.int64)}
    classes.write(layer)
    return layer
