"""Which image is segmented, how it is read, and which layers go with it."""

from collections.abc import Callable

import numpy as np
from napari.layers import Image, Labels, Layer, Shapes
from qtpy.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QWidget
from superqt.utils import signals_blocked

from napari_texseg.io.layers import layer_axes, pixel_steps
from napari_texseg.pipeline.geometry import Geometry
from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.pixel_size import size_text, typed_size
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import form_layout, narrow
from napari_texseg.widgets.inputs import AxesBox, LayerTicks, row, show_row
from napari_texseg.widgets.layer_box import LayerBox
from napari_texseg.widgets.segment.menus import menu_button


class ImageForm(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._task, self._session = dock.task, session
        self._shown: object = None
        self.image = _box(dock, Image, "The image to segment.", session.subjects.choose)
        self.strokes = _box(
            dock,
            (Labels, Shapes),
            "The layer that you paint or draw this image's examples on.",
            lambda layer: teaching.use_strokes(session, layer),
        )
        self.new = menu_button(
            dock,
            "New",
            "Make an empty layer for strokes.",
            {
                "Labels layer, to paint on": lambda: teaching.new_strokes(session),
                "Shapes layer, to draw on": lambda: teaching.new_strokes(session, shapes=True),
            },
        )
        self.axes = AxesBox()
        self.axes.currentIndexChanged.connect(lambda: self._configure())
        self.level = narrow(QComboBox(toolTip="The level of the pyramid that is segmented."))
        self.level.currentIndexChanged.connect(lambda level: self._configure(level=level))
        self.pixel_size = QLineEdit()
        self.pixel_size.setToolTip(
            "The size of a pixel at full resolution, with its unit. For a volume, give "
            "z x y x x, like 2 x 0.5 x 0.5 µm. Clear it to go back to the file's."
        )
        self.pixel_size.editingFinished.connect(self._on_pixel_size)
        self._form = form = form_layout(self)
        form.addRow("Image", self.image)
        form.addRow("Axes", self.axes)
        form.addRow("Level", self.level)
        form.addRow("Pixel size", self.pixel_size)
        form.addRow("Strokes", row(self.strokes, self.new))

    def present(self) -> None:
        subject = self._session.subjects.current
        image = subject.image if subject else None
        _show(self.image, image)
        _show(self.strokes, subject and subject.strokes)
        for widget in (self.strokes, self.new, self.pixel_size):
            widget.setEnabled(subject is not None)
        geometry = self._session.result.job.model.geometry if self._session.result else Geometry()
        known = size_text(geometry.pixel_size or (), geometry.unit)
        self.pixel_size.setPlaceholderText(
            f"unknown; the model's is {known}" if known else "unknown: type it, like 0.25 µm"
        )
        shapes = [] if image is None else np.array(image.level_shapes).tolist()
        size = "" if image is None else _size(image)
        shown = image, shapes, size, subject and (subject.level, layer_axes(subject.image))
        if shown != self._shown:  # else a list that is open, or a half-typed size, would be lost
            self._shown = shown
            self.axes.present(image)
            self.pixel_size.setText(size)
            with signals_blocked(self.level):
                self.level.clear()
                self.level.addItems([" x ".join(map(str, shape)) for shape in shapes])
                self.level.setCurrentIndex(subject.level if subject else -1)
            for box in (self.axes, self.level):
                show_row(self._form, box, box.count() > 1)

    def _configure(self, **choices: object) -> None:
        self._session.subjects.configure(self._session.subject.image, **choices)

    def _on_pixel_size(self) -> None:
        if self.pixel_size.isModified():
            with self._task.reporting():
                image = self._session.subject.image
                sizes, unit = typed_size(self.pixel_size.text(), 2 + ("Z" in layer_axes(image)))
                self._session.subjects.read_as(image, pixel_size=sizes, unit=unit)
                self.pixel_size.setText(_size(image))
                self.pixel_size.clearFocus()


class MoreLayers(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._session = session
        self.channels = LayerTicks(dock, "Ticked images count as further channels or features.")
        self.channels.itemChanged.connect(self._on_channels)
        self.unfiltered = QCheckBox("Use their values, not their texture")
        self.unfiltered.setToolTip("For layers that are features already, such as a height map.")
        self.unfiltered.toggled.connect(lambda on: session.choose(unfiltered=on))
        self.mask_box = _box(
            dock,
            (Labels, Shapes),
            "Only the pixels under this layer are segmented and counted.",
            lambda layer: session.subjects.configure(session.subject.image, mask=layer),
        )
        self.together = QCheckBox("Learn from every image's strokes", checked=True)
        self.together.setToolTip("Train one model on all the painted images, not just on this one.")
        self.together.toggled.connect(lambda together: session.choose(together=together))
        form = form_layout(self)
        form.addRow(QLabel("Further channels or features"))
        form.addRow(self.channels)
        form.addRow(self.unfiltered)
        form.addRow("Mask", self.mask_box)
        form.addRow(self.together)

    def present(self) -> None:
        subject = self._session.subjects.current
        self.setEnabled(subject is not None)
        _show(self.mask_box, subject and subject.mask)
        if set(self.channels.layers) != set(ticked := subject.channels if subject else ()):
            with signals_blocked(self.channels):
                self.channels.layers = list(ticked)

    def _on_channels(self) -> None:
        image = self._session.subject.image
        channels = tuple(layer for layer in self.channels.layers if layer != image)
        self._session.subjects.configure(image, channels=channels)


def _box(
    dock: Dock, kinds: type | tuple[type, ...], tooltip: str, chosen: Callable[[Layer], object]
) -> LayerBox:
    """A list that picks nothing by itself: the session does that."""
    box = LayerBox(dock, kinds, tooltip, lambda _: False)
    box.currentIndexChanged.connect(lambda: chosen(box.layer))
    return box


def _show(box: LayerBox, layer: Layer | None) -> None:
    with signals_blocked(box):
        box.layer = layer


def _size(image: Image) -> str:
    axes = layer_axes(image)
    steps, unit = pixel_steps(image, axes.index("C") if "C" in axes else None, 2 + ("Z" in axes))
    return size_text(np.linalg.norm(steps, axis=0).tolist(), unit)
