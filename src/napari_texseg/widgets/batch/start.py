"""What a batch's model is made from."""

from qtpy.QtCore import QObject
from qtpy.QtWidgets import QCheckBox, QComboBox, QFormLayout

from napari_texseg.io.model_file import SUFFIX, read_model
from napari_texseg.pipeline.method import Method
from napari_texseg.pipeline.presets import METHODS
from napari_texseg.pipeline.trained import Trained
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import PathBox, narrow
from napari_texseg.widgets.inputs import show_row

SEGMENT, FILE = "Segment's model", "a model file"


class Start(QObject):
    """A method, or a model that the folder's strokes may train further."""

    def __init__(self, dock: Dock, form: QFormLayout) -> None:
        super().__init__(dock)
        self._dock, self._form = dock, form
        self._segments: Trained | None = None
        self.choice = narrow(QComboBox(toolTip="Learn the strokes afresh, or start from a model."))
        for name in METHODS:
            self.choice.addItem(f"strokes, by the {name} method", name)
        self.choice.addItems([SEGMENT, FILE])
        self.file = PathBox(
            "A model saved by Segment, Batch or texseg fit.", f"Models (*{SUFFIX});;All files (*)"
        )
        self.learns = QCheckBox("Train it further on the strokes")
        self.learns.setToolTip("Otherwise the model is used as it is, and strokes are ignored.")
        form.addRow("Start from", self.choice)
        form.addRow("Model", self.file)
        form.addRow(self.learns)
        self.choice.currentIndexChanged.connect(self._on_chosen)
        self._on_chosen()

    @property
    def learning(self) -> bool:
        return bool(self.choice.currentData() or self.learns.isChecked())

    @property
    def value(self) -> Trained | Method:
        if name := self.choice.currentData():
            return METHODS[name]
        if self.choice.currentText() == FILE:
            if self.file.value is None:
                raise ValueError("Choose the model's file, or start from the strokes.")
            return read_model(self.file.value)
        if model := self._segments or self._take_segments():
            return model
        raise ValueError("Segment has no model yet. Segment an image there, or start from strokes.")

    def _take_segments(self) -> Trained | None:
        """It is kept, since Segment's own changes with each image that is opened."""
        models = [layer.metadata.get("model") for layer in self._dock.viewer.layers][::-1]
        self._segments = next((model for model in models if isinstance(model, Trained)), None)
        return self._segments

    def _on_chosen(self) -> None:
        self._take_segments()
        show_row(self._form, self.file, self.choice.currentText() == FILE)
        self.learns.setVisible(not self.choice.currentData())
