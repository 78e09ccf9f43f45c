"""Segment: paint and see the result change, then leave with numbers and a model."""

from collections.abc import Callable
from pathlib import Path

from napari.components import ViewerModel
from qtpy.QtCore import Qt, QTimer
from qtpy.QtGui import QKeySequence
from qtpy.QtWidgets import QCheckBox, QLabel, QShortcut

from napari_texseg.api.model import Model
from napari_texseg.io.errors import sentence
from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.guidance import guidance, trust_text
from napari_texseg.viewer.segment.pointer import Pointer
from napari_texseg.viewer.segment.saving import open_file
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import folded
from napari_texseg.widgets.inputs import row
from napari_texseg.widgets.segment.class_table import KEYS, ClassTable
from napari_texseg.widgets.segment.image_form import ImageForm, MoreLayers
from napari_texseg.widgets.segment.method_form import MethodForm
from napari_texseg.widgets.segment.results import MoreResults, Results
from napari_texseg.widgets.segment.start import FoundRow, ModelRow


class Segment(Dock):
    """From the console, `model` is the current model and `session` is all the dock's state."""

    def __init__(self, napari_viewer: ViewerModel) -> None:
        super().__init__(napari_viewer)
        self.session = session = Session(napari_viewer, self.task, self._later)
        self.pointer = Pointer(session)
        self.guidance, self.trust = _line(lines=2), _line(lines=3)
        self.trust.setMaximumHeight(self.trust.minimumHeight())
        self.trust.setToolTip(
            "The method is trained again without some of your strokes, and tested on them. "
            "It cannot judge textures that you have not painted."
        )
        self.image_form, self.table = ImageForm(self, session), ClassTable(self, session)
        self.found_row, self.model_row = FoundRow(self, session), ModelRow(self, session)
        self.results, self.more_results = Results(self, session), MoreResults(self, session)
        self.method_form, self.more_layers = MethodForm(self, session), MoreLayers(self, session)
        self.add_class = self.button(
            "Add class", "Add a class, and paint it next.", lambda: teaching.add_class(session)
        )
        self.find = self.button(
            "Find classes",
            "Segment without any painting. Strokes are set aside meanwhile.",
            lambda: teaching.find_classes(session),
        )
        self.hint = self.button(
            "Where next?",
            "Where should I paint next? Moves the view to where a stroke helps most.",
            self.pointer.point,
        )
        self.live = QCheckBox("Live", checked=True, toolTip="Update the result after each change.")
        self.live.toggled.connect(lambda live: session.choose(live=live))
        self.run = self.button("Segment", "Segment the whole image now.", session.segment)
        self.live.setFixedWidth(64)
        for widget in (
            self.guidance,
            self.image_form,
            self.model_row,
            self.table,
            self.found_row,
            row(self.add_class, self.hint, self.find),
            row(self.live, self.run),
            self.trust,
            self.results,
            folded(
                "Method", "What was chosen for this image, and other methods.", self.method_form
            ),
            folded("More results", "Probabilities, regions, files and code.", self.more_results),
            folded("More layers", "Further channels, a mask, other images.", self.more_layers),
        ):
            self.column.addWidget(widget)
        self.column.setSpacing(4)
        self.column.addStretch()
        for index, key in enumerate(KEYS):
            QShortcut(QKeySequence(key), self).activated.connect(lambda i=index: self.table.pick(i))
        session.changed.connect(self._present)
        self.task.cancelled.connect(session.stop)
        self.closed.connect(self._close)
        self.destroyed.connect(lambda: session.close())
        self._present()

    @property
    def model(self) -> Model | None:
        return self.session.model

    def open(self, path: str | Path) -> None:
        """Open a model or a strokes file."""
        try:
            open_file(self.session, path)
        except Exception as error:  # the task line would lose it to the work that is starting
            self.session.tell(sentence(error), alarming=True)

    def _later(self, seconds: float, function: Callable[[], object]) -> None:
        timer = QTimer(self, singleShot=True)  # it dies with the dock
        timer.timeout.connect(function)
        timer.timeout.connect(timer.deleteLater)
        timer.start(round(1000 * seconds))

    def _close(self) -> None:
        self.session.close()
        self.pointer.clear()

    def _present(self) -> None:
        session = self.session
        self.guidance.setText(guidance(session))
        _tint(self.guidance, "color: #e8684a" if session.problem or session.alarming else "")
        # The last estimate stays, dimmed, until the next is known.
        if (trust := trust_text(session)) is not None:
            self.trust.setText(trust)
        self.trust.setEnabled(trust is not None)
        for widget in (self.table, self.add_class, self.find, self.run):
            widget.setEnabled(session.subjects.current is not None)
        self.hint.setEnabled(session.result is not None)
        for part in (
            *(self.image_form, self.table, self.found_row, self.model_row),
            *(self.results, self.more_results, self.method_form, self.more_layers),
        ):
            part.present()


def _line(lines: int) -> QLabel:
    """It keeps its room when it has less to say, so that nothing below it jumps."""
    label = QLabel(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
    label.setMinimumHeight(lines * (label.fontMetrics().lineSpacing() + 1) + 4)
    return label


def _tint(label: QLabel, style: str) -> None:
    if label.styleSheet() != style:  # restyling is slow, even to the same
        label.setStyleSheet(style)
