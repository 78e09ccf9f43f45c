"""The controls that say what a stage works on."""

from typing import Any

from napari.layers import Image, Labels, Layer, Shapes
from qtpy.QtCore import QObject, Qt, Signal
from qtpy.QtWidgets import (
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSpinBox,
    QWidget,
)
from superqt.utils import signals_blocked

from napari_texseg.io.layer_drawing import Drawing
from napari_texseg.io.layer_shapes import shape_classes
from napari_texseg.io.layers import READING, axes_of, layer_axes
from napari_texseg.pipeline.limits import MAX_CHANNELS, MAX_CLASS_ID, MAX_CLASSES
from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.outputs import mark_of
from napari_texseg.viewer.results import legend, placement_for
from napari_texseg.viewer.segment import brush
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.viewer.segment.subjects import is_strokes
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import folded, form_layout, narrow
from napari_texseg.widgets.layer_box import LayerBox, Test, users_own

_IDENTITY = Qt.ItemDataRole.UserRole
_LETTERS = {"T": "series", "C": "channels", "Z": "depth"}


def row(*widgets: QWidget) -> QWidget:
    box = QWidget()
    layout = QHBoxLayout(box)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return box


def is_truth(layer: Layer) -> bool:
    return users_own(layer) and "truth" in layer.name.lower()


class AxesBox(QComboBox):
    """How a layer's axes are read. The choice is kept on the layer, for all docks."""

    def __init__(self) -> None:
        super().__init__(
            toolTip="How the layer's axes are read. T: separate planes, as in a time series. "
            "C: channels. Z: the depth of a volume."
        )
        narrow(self)
        self._layer: Image | None = None
        self.currentIndexChanged.connect(self._on_chosen)

    def present(self, layer: Image | None) -> None:
        self._layer = layer
        with signals_blocked(self):
            self.clear()
            for letters in [] if layer is None else _readings(layer):
                words = [_LETTERS[letter] for letter in letters if letter in _LETTERS]
                self.addItem(f"{letters} ({', '.join(words)})", letters)
            self.setCurrentIndex(-1 if layer is None else self.findData(layer_axes(layer)))

    def _on_chosen(self) -> None:
        if self._layer is not None:
            metadata = self._layer.metadata
            metadata[READING] = metadata.get(READING, {}) | {"axes": self.currentData()}


class LayerTicks(QListWidget):
    """Any number of Image layers, held by identity."""

    def __init__(self, dock: Dock, tooltip: str) -> None:
        super().__init__(toolTip=tooltip, maximumHeight=80)
        self._layers = dock.viewer.layers
        events = self._layers.events
        for emitter in (events.inserted, events.removed, events.renamed):
            dock.listen(emitter, self._refresh)
        self._refresh()

    @property
    def layers(self) -> list[Image]:
        items = map(self.item, range(self.count()))
        ticked = [
            item.data(_IDENTITY) for item in items if item.checkState() == Qt.CheckState.Checked
        ]
        return [layer for layer in self._layers if str(layer.unique_id) in ticked]

    @layers.setter
    def layers(self, ticked: list[Image]) -> None:
        self.clear()
        for layer in self._layers:
            if isinstance(layer, Image):
                item = QListWidgetItem(layer.name)
                item.setData(_IDENTITY, str(layer.unique_id))
                item.setCheckState(
                    Qt.CheckState.Checked if layer in ticked else Qt.CheckState.Unchecked
                )
                self.insertItem(0, item)

    def _refresh(self) -> None:
        self.layers = self.layers


class ImageInput(QObject):
    """An Image layer, with its level and axes where it has a choice, and further layers."""

    changed = Signal()

    def __init__(
        self, dock: Dock, form: QFormLayout, label: str, tooltip: str, unasked: Test, follows: bool
    ) -> None:
        super().__init__(dock)
        self._viewer, self._form = dock.viewer, form
        self.box = LayerBox(dock, Image, tooltip, unasked, follows=follows)
        self.level = narrow(QComboBox(toolTip="Which level of the multiscale layer to read."))
        self.axes = AxesBox()
        self.extras = LayerTicks(
            dock, "Ticked layers are added as further channels, or as further features."
        )
        self.mask_box = LayerBox(
            dock, (Labels, Shapes), "Only pixels under this layer are used.", lambda _: False
        )
        more = QWidget()
        layout = form_layout(more)
        layout.addRow(self.extras)
        layout.addRow("Mask", self.mask_box)
        form.addRow(label, self.box)
        form.addRow("Level", self.level)
        form.addRow("Axes", self.axes)
        form.addRow(folded("More layers", "Add other layers to this one, or a mask.", more))
        self.box.changed.connect(self._on_layer)
        dock.listen(dock.viewer.layers.events, self._on_event)
        self._on_layer()

    @property
    def layer(self) -> Any:
        return self.box.layer

    def excerpt(self, missing: str, single: bool = False, stacked: bool = False) -> Excerpt:
        """What is chosen now. `missing` is what to say if that is nothing."""
        if (layer := self.layer) is None:
            raise ValueError(missing)
        self.axes.present(layer)  # another dock may have changed them
        return Excerpt.of(
            self._viewer,
            [layer, *(extra for extra in self.extras.layers if extra != layer)],
            single=single,
            stacked=stacked,
            level=max(self.level.currentIndex(), 0),
            mask=self.mask_box.layer,
        )

    def _on_event(self, event: Any) -> None:
        if event.type in ("data", "axis_labels") and event.sources[0] == self.layer:
            self._present()

    def _on_layer(self) -> None:
        self.level.clear()
        self._present()
        self.changed.emit()

    def _present(self) -> None:
        layer, level = self.layer, self.level.currentIndex()
        self.level.clear()
        for number, shape in enumerate([] if layer is None else layer.level_shapes):
            self.level.addItem(f"{number}: {' x '.join(map(str, shape))}")
        self.level.setCurrentIndex(min(max(level, 0), self.level.count() - 1))
        self.axes.present(None if layer is None or "planes" in mark_of(layer) else layer)
        for box in (self.level, self.axes):
            show_row(self._form, box, box.count() > 1)


class StrokesInput(QObject):
    """A Labels or Shapes layer, and a way to mark each class on it."""

    def __init__(self, dock: Dock, form: QFormLayout, image: ImageInput, tooltip: str) -> None:
        super().__init__(dock)
        self._viewer, self._image, self._form = dock.viewer, image, form
        self.box = LayerBox(dock, (Labels, Shapes), tooltip, is_strokes)
        self.label = class_box()
        self.mark = dock.button(
            "Mark",
            "Paint or draw this class next, on a new layer if none is chosen. "
            "Selected shapes become this class.",
            self._mark,
        )
        self._marking = row(self.label, self.mark)
        form.addRow("Strokes", self.box)
        form.addRow("Class", self._marking)

    @property
    def layer(self) -> Any:
        return self.box.layer

    def drawing(self) -> Drawing | None:
        if (layer := self.layer) is None:
            return None
        if isinstance(layer, Shapes):
            self._classes(layer).write(layer)
        return Drawing.of(layer)

    def offer(self, offered: bool) -> None:
        for widget in (self.box, self._marking):
            show_row(self._form, widget, offered)

    def _classes(self, layer: Layer, *more: int) -> Classes:
        drawn = shape_classes(layer)[0] if isinstance(layer, Shapes) else ()
        return legend(layer, tuple({*drawn, *more} - {0}))

    def _mark(self) -> None:
        if self.layer is None:
            excerpt = self._image.excerpt("Open an image first.")
            placement = placement_for("strokes", excerpt)
            self.box.layer = self._viewer.add_layer(
                brush.new_strokes(excerpt.shape, placement, Classes())
            )
        layer, label = self.layer, self.label.value()
        classes = self._classes(layer, label)
        classes.write(layer)
        brush.take_in_hand(self._viewer, layer, label, classes.colour(label))
        if isinstance(layer, Shapes):
            layer.refresh_text()


def class_box() -> QSpinBox:
    most = min(MAX_CLASS_ID, 2**31 - 1)
    return QSpinBox(minimum=1, maximum=most, toolTip="The id of the class to mark.")


class CountBox(QSpinBox):
    def __init__(self) -> None:
        super().__init__(minimum=1, maximum=MAX_CLASSES, specialValueText="automatic")
        self.setToolTip("How many classes to find.")

    @property
    def count(self) -> int | None:
        return int(self.value()) if self.value() > 1 else None


def show_row(form: QFormLayout, widget: QWidget, shown: bool) -> None:
    widget.setVisible(shown)
    form.labelForField(widget).setVisible(shown)


def _readings(layer: Image) -> list[str]:
    shape = layer.level_shapes[0]
    fits = [axis for axis, size in enumerate(shape) if size <= MAX_CHANNELS]
    channel_axes = [None] if layer.rgb or layer.ndim == 2 else [None, *fits]
    readings = [
        axes_of(layer.ndim, axis, dims)
        for axis in channel_axes
        for dims in (3, 2)
        if dims + (axis is not None) <= layer.ndim
    ]
    return list(dict.fromkeys([*readings, layer_axes(layer)]))
