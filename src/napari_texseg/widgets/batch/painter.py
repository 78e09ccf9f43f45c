"""The file that is open: its layers, the class in hand, and the saving of its strokes."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from napari.utils.notifications import show_warning
from qtpy.QtCore import QTimer, Signal
from qtpy.QtWidgets import QLineEdit, QWidget

from napari_texseg.batch.options import Options
from napari_texseg.viewer.batch import work
from napari_texseg.viewer.batch.sheet import Sheet
from napari_texseg.viewer.segment import brush
from napari_texseg.viewer.segment.classes import Classes
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import form_layout
from napari_texseg.widgets.inputs import class_box, row
from napari_texseg.widgets.tasks import Task, Work

_SAVING_DELAY = 400  # milliseconds after the last sign of an edit
_EDITS = ("paint", "data", "set_data", "features", "properties", "edge_width")


class Painter(QWidget):
    """It has a task of its own, so that files can be reviewed while the batch runs."""

    opened = Signal()
    saved = Signal(object, bool)  # an image's path, and whether it has strokes

    def __init__(self, dock: Dock) -> None:
        super().__init__()
        self._viewer, self.task = dock.viewer, Task()
        self.sheet: Sheet | None = None
        self.classes = Classes()
        self._opening: Path | None = None
        self._shown_name = ""
        self.label = class_box()
        self.name = QLineEdit(placeholderText="name", toolTip="The class's name, for the table.")
        self.mark = dock.button("Mark", "Paint this class on the open image.", self._mark)
        form = form_layout(self)
        form.addRow("Class", row(self.label, self.name, self.mark))
        form.addRow(self.task)
        self._timer = QTimer(self, singleShot=True, interval=_SAVING_DELAY)
        self._timer.timeout.connect(self._save_reporting)
        self.label.valueChanged.connect(self._on_label)
        self.name.editingFinished.connect(self._on_name)
        dock.listen(self._viewer.layers.events, self._on_event)
        dock.closed.connect(self._on_closed)

    def open(self, path: Path, options: Options, strokes: Callable[[], Path]) -> None:
        """`strokes` gives the strokes folder, which may change while the file is read."""
        if self.task.busy and self._opening == path:
            return
        if self.sheet and self.sheet.path == path and self.sheet.intact:
            if self._opening:
                self._opening = None
                self.task.cancel()
                self.opened.emit()
            return

        def show(picture: work.Picture) -> None:
            self._opening, painting = None, self._painting
            self.save()
            sheet = Sheet(self._viewer, picture, work.strokes_path(strokes(), path), self.classes)
            self.close_sheet()
            self.sheet = sheet
            sheet.open()
            self._mark()  # a shape without a class would not be saved
            if not painting:
                sheet.strokes.mode = "pan_zoom"
            self.opened.emit()

        self._opening = path
        self.task.start(work.picture(path, options), show, text=f"Opening {path.name}…")

    def show_labels(self, labels: Work, ids: tuple[int, ...], remark: str = "") -> None:
        """Show what the generator returns on the open image, unless another is on its way."""
        if (sheet := self.sheet) is None or (self._opening and self.task.busy):
            return

        def show(levels: list[Any]) -> None:
            if levels and sheet.intact:
                sheet.show(levels, ids)
            self.task.say(remark if levels else "It is too large to preview. Press Label all.")

        self._opening = None
        self.task.start(labels, show, text=f"Labelling {sheet.path.name}…")

    def adopt(self, classes: Classes, outright: bool = False) -> None:
        """Take these names and colours, or only those that the folder's classes lack."""
        own = Classes() if outright else self.classes
        self.classes.names = classes.names | own.names
        self.classes.colours = classes.colours | own.colours
        if self.sheet:
            self.classes.write(self.sheet.strokes)
        self._show_name()

    def save(self) -> None:
        self._timer.stop()
        if sheet := self.sheet:
            sheet.save()
            if not self.name.hasFocus():
                self._show_name()  # Segment may have named the class
            self.saved.emit(sheet.path, sheet.file.exists())

    def close_sheet(self) -> None:
        self.save()
        sheet, self.sheet = self.sheet, None
        if sheet:
            sheet.close()

    @property
    def _painting(self) -> bool:
        return self.sheet is not None and self.sheet.strokes.mode != "pan_zoom"

    def _mark(self) -> None:
        if self.sheet is None or not self.sheet.intact:
            raise ValueError("Click a file in the table first.")
        layer, label = self.sheet.strokes, self.label.value()
        brush.take_in_hand(self._viewer, layer, label, self.classes.colour(label))

    def _show_name(self) -> None:
        self._shown_name = self.classes.names.get(self.label.value(), "")
        self.name.setText(self._shown_name)

    def _on_label(self) -> None:
        self._show_name()
        if (
            self.sheet
            and self.sheet.intact
            and brush.class_in_hand(self.sheet.strokes) != self.label.value()
        ):
            self._mark()

    def _on_name(self) -> None:
        label, name = self.label.value(), self.name.text().strip()
        if name == self._shown_name:
            return
        self._shown_name = name
        self.classes.names.pop(label, None)
        self.classes.names |= {label: name} if name else {}
        if self.sheet:
            self.classes.write(self.sheet.strokes)
            self._timer.start()

    def _on_event(self, event: Any) -> None:
        if self.sheet is None:
            return
        layer = self.sheet.strokes
        if event.type == "removed" and event.value == layer:
            self._save_reporting()
        elif event.sources[0] == layer:
            if event.type in _EDITS:
                self._timer.start()
            elif event.type == "selected_label" and layer.selected_label:
                self.label.setValue(layer.selected_label)

    def _save_reporting(self) -> None:
        with self.task.reporting():
            self.save()

    def _on_closed(self) -> None:
        """Nothing would save further strokes, so the layers go with the dock."""
        self.task.cancel()
        try:
            self.close_sheet()
        except ValueError as error:
            show_warning(f"{error} They are still in the layer list.")
