"""The rows that show when the classes come from elsewhere than strokes."""

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QCheckBox, QHBoxLayout, QLabel, QSlider, QWidget
from superqt import QElidingLabel
from superqt.utils import signals_blocked

from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock

_SLIDER_CLASSES = 16


class FoundRow(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._session = session
        self.label = QLabel(minimumWidth=70)
        self.count = QSlider(Qt.Orientation.Horizontal, minimum=2, pageStep=1)
        self.count.setToolTip("How many classes to find.")
        self.count.valueChanged.connect(lambda count: teaching.find_classes(session, count))
        _fill(self, dock, session, "Forget these classes", self.label, self.count)

    def present(self) -> None:
        choices, result = self._session.choices, self._session.result
        self.setVisible(choices.unlabelled is not None)
        found = len(result.discovery.model.classes) if result and result.discovery else None
        count = choices.count or found
        self.label.setText(f"{count} classes" if count else "Classes")
        with signals_blocked(self.count):
            self.count.setMaximum(
                max(_SLIDER_CLASSES, found or 0, self.count.maximum() * bool(choices.count))
            )
            self.count.setValue(count or 2)


class ModelRow(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._session = session
        self.name = QElidingLabel()
        self.name.setTextFormat(Qt.TextFormat.PlainText)
        self.learn = QCheckBox("Learn", toolTip="Train the model further on the strokes.")
        self.learn.toggled.connect(lambda learning: session.choose(learning=learning))
        _fill(self, dock, session, "Close the model", QLabel("Model"), self.name, self.learn)

    def present(self) -> None:
        choices = self._session.choices
        self.setVisible(choices.base is not None)
        self.name.setText(choices.base_path.name if choices.base_path else "classes found")
        with signals_blocked(self.learn):
            self.learn.setChecked(choices.learning)


def _fill(line: QWidget, dock: Dock, session: Session, closing: str, *widgets: QWidget) -> None:
    """Lay out the widgets, of which the second stretches, and a button to close the row."""
    layout = QHBoxLayout(line)
    layout.setContentsMargins(0, 0, 0, 0)
    tooltip = f"{closing}, and go back to the strokes."
    close = dock.button("Close", tooltip, lambda: teaching.back_to_strokes(session))
    for index, widget in enumerate([*widgets, close]):
        layout.addWidget(widget, index == 1)
