"""One file of the folder, open in the viewer with its strokes and its labels."""

import contextlib
import itertools
import os
from pathlib import Path

import numpy as np
from napari.components import ViewerModel
from napari.layers import Image, Layer, Shapes

from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.io.layer_grid import Grid
from napari_texseg.io.layers import READING, axes_of, layer_axes
from napari_texseg.io.painted import only_image
from napari_texseg.io.strokes_file import Paint, PaintedImage, read_strokes, write_strokes
from napari_texseg.pipeline.source import Array
from napari_texseg.viewer.batch.work import Picture
from napari_texseg.viewer.outputs import remove_outputs, show_labels
from napari_texseg.viewer.placement import Placement
from napari_texseg.viewer.segment import brush
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.saving import outlines_of, strokes_layer

LABELS = "labels"


class Sheet:
    """Making it reads the strokes `file`, and changes nothing in the viewer."""

    def __init__(self, viewer: ViewerModel, picture: Picture, file: Path, classes: Classes) -> None:
        self._viewer, self._classes, self.file = viewer, classes, file
        self.path, self.shape = picture.path, picture.source.shape
        self._channel_axis = None if picture.file.rgb else picture.source.channel_axis
        self.image = _image_layer(picture, self._channel_axis)
        self._stored = _content(file)
        if self._stored is None:
            self.strokes: Layer = brush.new_strokes(self.shape, self._placement, classes)
        else:
            record = only_image(read_strokes(file), file, picture.source)
            self.strokes = strokes_layer(record, self.image, classes)
        classes.write(self.strokes)
        self._saved: object = self._state()

    @property
    def intact(self) -> bool:
        return self.image in self._viewer.layers and self.strokes in self._viewer.layers

    @property
    def saved(self) -> bool:
        return self._state() == self._saved

    def open(self) -> None:
        self._viewer.add_layer(self.image)
        self._viewer.add_layer(self.strokes)
        self._viewer.reset_view()

    def close(self) -> None:
        """If the strokes cannot be saved, it raises the error and every layer stays."""
        self.save()
        remove_outputs(self._viewer, str(self.image.unique_id))
        for layer in (self.strokes, self.image):
            if layer in self._viewer.layers:
                self._viewer.layers.remove(layer)

    def show(self, levels: list[Array], ids: tuple[int, ...]) -> None:
        colours = {label: self._classes.colour(label) for label in ids}
        show_labels(self._viewer, LABELS, levels, self._placement, colours)

    def move(self, file: Path) -> None:
        """Keep the strokes in another file from now on."""
        if file != self.file:
            self.file, self._stored = file, None
            self._saved = None if self._state()[0] else self._state()

    def save(self) -> None:
        """Write the strokes if they have changed. Strokes that came from elsewhere are kept."""
        self._classes.read(self.strokes, ())
        if (state := self._state()) == self._saved:
            return
        record, names, colours = state
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
            if _content(self.file) not in (None, self._stored):
                _set_aside(self.file)
            if record:
                write_strokes(self.file, [record], names, colours)
            else:
                self.file.unlink(missing_ok=True)
        except OSError as error:
            raise ValueError(
                f"The strokes on {self.path.name} cannot be saved in {self.file.parent}: "
                f"{error.strerror}. Choose another folder for the strokes, under Options."
            ) from error
        self._stored, self._saved = _content(self.file), state

    @property
    def _placement(self) -> Placement:
        return Placement.of(self.image, 0, self._channel_axis)

    def _state(self) -> tuple[PaintedImage | None, dict[int, str], dict[int, str]]:
        grid, paint, outlines = Grid.of(self.image), None, []
        if isinstance(self.strokes, Shapes):
            outlines = outlines_of(self.strokes, self.image)
        elif strokes := Drawing.of(self.strokes).strokes(grid, self._channel_axis)[0]:
            paint = Paint.of(strokes, self.shape)
        if not (paint or outlines):
            return None, {}, {}
        place = str(self.path.resolve())
        with contextlib.suppress(ValueError):  # on another drive, it stays absolute
            place = Path(os.path.relpath(place, self.file.parent.resolve())).as_posix()
        record = PaintedImage(
            name=self.path.name,
            path=place,
            shape=grid.shape,
            axes=layer_axes(self.image),
            paint=paint,
            outlines=outlines,
        )
        return record, dict(self._classes.names), dict(self._classes.colours)


def _image_layer(picture: Picture, channel_axis: int | None) -> Image:
    """With the axes and the pixel size that the batch takes it to have."""
    file, source, levels = picture.file, picture.source, picture.levels
    axes = file.label_axes(source)
    steps, units = [axis.step or 1.0 for axis in axes], [axis.unit or "pixel" for axis in axes]
    if channel_axis is not None:
        steps.insert(channel_axis, 1.0)
        units.insert(channel_axis, "pixel")
    reading = {"axes": axes_of(len(steps), channel_axis, source.spatial_dims)}
    layer = Image(
        levels if levels[1:] else levels[0],
        multiscale=len(levels) > 1,
        name=picture.path.name,
        rgb=file.rgb,
        scale=np.array(steps),
        metadata={READING: reading},
    )
    with contextlib.suppress(ValueError):  # napari knows fewer units than files may name
        layer.units = units
    return layer


def _content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def _set_aside(file: Path) -> None:
    names = (f"{file.stem} (earlier {number}){file.suffix}" for number in itertools.count(1))
    file.rename(next(other for other in map(file.with_name, names) if not other.exists()))
