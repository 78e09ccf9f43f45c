"""The classes in feature space: scatter diagrams, moments and compatibility coefficients."""

import html
from collections.abc import Sequence

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QComboBox,
    QFileDialog,
    QLabel,
    QTableWidget,
    QTableWidgetItem,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)
from superqt.utils import signals_blocked

from napari_texseg.io.tables import write_csv
from napari_texseg.viewer import stages
from napari_texseg.viewer.excerpt import Excerpt
from napari_texseg.viewer.results import legend
from napari_texseg.viewer.statistics import Statistics
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import narrow
from napari_texseg.widgets.inputs import StrokesInput, row
from napari_texseg.widgets.plots import Plot
from napari_texseg.widgets.stages import StageDock


class Matrix(QWidget):
    """Numbers with named rows and columns, which can be saved."""

    def __init__(self, dock: Dock, tooltip: str, *choices: QComboBox) -> None:
        super().__init__()
        self.table = QTableWidget(toolTip=tooltip, minimumHeight=220)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.rows: list[list[object]] = []
        self._columns: Sequence[str] = ()
        layout = QVBoxLayout(self)
        layout.addWidget(row(*choices))
        layout.addWidget(self.table)
        layout.addWidget(dock.button("Save table…", "Save this table as CSV.", self._ask_to_save))

    def fill(self, rows: Sequence[str], columns: Sequence[str], values: np.ndarray) -> None:
        self.rows = [[name, *numbers] for name, numbers in zip(rows, values.tolist(), strict=True)]
        self._columns = columns
        self.table.setRowCount(len(rows))
        self.table.setColumnCount(len(columns))
        self.table.setVerticalHeaderLabels(rows)
        self.table.setHorizontalHeaderLabels(columns)
        for (y, x), value in np.ndenumerate(values):
            self.table.setItem(y, x, QTableWidgetItem(f"{value:.4g}"))
        self.table.resizeColumnsToContents()

    def save(self, path: str) -> None:
        names = self._columns
        unique = len(set(names)) == len(names)
        columns = ["", *(name if unique else f"{name} ({n})" for n, name in enumerate(names, 1))]
        write_csv(path, (dict(zip(columns, cells, strict=True)) for cells in self.rows))

    def _ask_to_save(self) -> None:
        if path := QFileDialog.getSaveFileName(self, "Save table", "table.csv", "CSV (*.csv)")[0]:
            self.save(path)


class StatisticsDock(StageDock):
    action = "Describe the classes"
    about = "See how well the features tell the marked classes apart."

    def build(self) -> None:
        self.strokes = StrokesInput(
            self, self.form, self.image, "Strokes, a truth, or any result, such as clusters."
        )
        self.statistics: Statistics | None = None
        self.across = self._choice("The feature along the horizontal axis.")
        self.up = self._choice("The feature along the vertical axis.")
        self.moment = self._choice("The classes' means or deviations, or one class's covariances.")
        self.solver = self._choice("RHZ's are mutual information; Peleg's are ratios to chance.")
        self.neighbour = self._choice("Where the neighbour lies.")
        self.scatter = Plot(self.viewer, "", "A sample of each class's marked pixels.", 280)
        self.key = QLabel(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.moments = Matrix(self, "Of the marked pixels.", self.moment)
        self.coefficients = Matrix(
            self, "Rows: a pixel's class. Columns: its neighbour's.", self.solver, self.neighbour
        )
        diagram = QWidget()
        layout = QVBoxLayout(diagram)
        for widget in (row(self.across, self.up), self.scatter, self.key):
            layout.addWidget(widget)
        self.tabs = QTabWidget(visible=False)
        self.tabs.addTab(diagram, "Scatter")
        self.tabs.addTab(self.moments, "Statistics")
        self.tabs.addTab(self.coefficients, "Compatibility")
        self.column.addWidget(self.tabs)

    def work(self, excerpt: Excerpt) -> stages.Results:
        self._marked = self.strokes.layer
        return stages.describe(excerpt, self.strokes.drawing())

    def present(self, result: Statistics) -> None:
        self.statistics, ids = result, result.moments.ids
        classes = legend(self._marked, ids)
        self._names, self._colours = [*map(classes.name, ids)], [*map(classes.colour, ids)]
        covariances = [f"covariances of {name}" for name in self._names]
        _offer(self.across, result.features)
        _offer(self.up, result.features, 1)
        _offer(self.moment, ["means", "standard deviations", *covariances])
        _offer(self.solver, list(result.coefficients))
        _offer(self.neighbour, ["mean of all", *result.neighbours])
        entries = (
            f'<nobr><font color="{colour}">●</font> {html.escape(name)}</nobr>'
            for name, colour in zip(self._names, self._colours, strict=True)
        )
        self.key.setText(" &nbsp; ".join(entries))
        self._draw()
        self.tabs.show()

    def _choice(self, tooltip: str) -> QComboBox:
        box = narrow(QComboBox(toolTip=tooltip))
        box.currentIndexChanged.connect(self._draw)
        return box

    def _draw(self) -> None:
        if (found := self.statistics) is None:
            return
        x, y = self.across.currentIndex(), self.up.currentIndex()
        self.scatter.clear()
        self.scatter.name_axes(found.features[x], found.features[y])
        for points, colour in zip(found.points, self._colours, strict=True):
            self.scatter.points(points[:, x], points[:, y], colour)
        moments, chosen = found.moments, self.moment.currentIndex()
        if chosen < 2:
            deviations = np.sqrt(moments.covariances.diagonal(axis1=1, axis2=2))
            self.moments.fill(found.features, self._names, (moments.means, deviations)[chosen].T)
        else:
            self.moments.fill(found.features, found.features, moments.covariances[chosen - 2])
        each = found.coefficients[self.solver.currentText()]
        matrix = (each.mean(axis=0), *each)[self.neighbour.currentIndex()]
        self.coefficients.fill(self._names, self._names, matrix)


def _offer(box: QComboBox, texts: Sequence[str], otherwise: int = 0) -> None:
    """New entries, with the earlier choice if it is among them."""
    before = box.currentText()
    with signals_blocked(box):
        box.clear()
        box.addItems(texts)
        box.setCurrentIndex(
            texts.index(before) if before in texts else min(otherwise, len(texts) - 1)
        )
