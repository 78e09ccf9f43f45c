"""What every dock has: a scrolling column of controls, a task line, and a clean end."""

from collections.abc import Callable

from napari.components import ViewerModel
from napari.utils.events import EventEmitter
from qtpy.QtCore import QEvent, QSize, Signal
from qtpy.QtWidgets import QFrame, QPushButton, QScrollArea, QSizePolicy, QVBoxLayout, QWidget

from napari_texseg.widgets.tasks import Task


class Dock(QWidget):
    """Add controls to `column`. The task line stays in view below them."""

    closed = Signal()

    def __init__(self, viewer: ViewerModel) -> None:
        super().__init__()
        self.viewer = viewer
        self.task = Task()
        self.closed.connect(self.task.cancel)
        page = QWidget()
        self.column = QVBoxLayout(page)
        self.column.setContentsMargins(0, 0, 4, 0)
        scroll = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
        scroll.setWidget(page)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(6, 4, 4, 4)
        layout.addWidget(scroll, 1)
        layout.addWidget(self.task)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Expanding)

    def listen(self, emitter: EventEmitter, method: Callable[..., None]) -> None:
        """Connect one of napari's events, until the dock is closed."""
        emitter.connect(method)
        self.closed.connect(lambda: emitter.disconnect(method))

    def button(self, text: str, tooltip: str, action: Callable[[], object]) -> QPushButton:
        """A button whose errors appear as sentences on the task line."""

        def act() -> None:
            with self.task.reporting():
                action()

        button = QPushButton(text, toolTip=tooltip)
        button.clicked.connect(act)
        return button

    def sizeHint(self) -> QSize:
        return QSize(360, 700)

    def event(self, event: QEvent) -> bool:
        # napari closes a dock by taking its widget out, which sends no close event.
        if event.type() == QEvent.Type.ParentChange and self.parent() is None:
            self.closed.emit()
        return bool(super().event(event))
