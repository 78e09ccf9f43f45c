"""The classes: colour, name, painted pixels, area and share."""

from qtpy.QtCore import Qt
from qtpy.QtGui import QColor, QKeySequence
from qtpy.QtWidgets import (
    QAbstractItemView,
    QColorDialog,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
)
from superqt.utils import signals_blocked

from napari_texseg.viewer.segment import teaching
from napari_texseg.viewer.segment.measures import Scale, class_pixels
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock

KEYS = [f"Ctrl+{digit}" for digit in "123456789"]  # napari keeps the bare digits for its tools
COLOUR, NAME, PAINTED, AREA, SHARE = range(5)

_ROW_HEIGHT = 22
_ROWS = (3, 6)  # the fewest and the most that are in sight


class ClassTable(QTableWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__(0, 5, showGrid=False, wordWrap=False)
        self._task, self._session = dock.task, session
        self._ids: list[int] = []
        key = QKeySequence(KEYS[0]).toString(QKeySequence.SequenceFormat.NativeText)
        self.setToolTip(
            f"Click a class to paint it, or press {key} for the first, and so on. "
            "Double-click a name or a colour to change it."
        )
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # napari's keys keep working
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.DoubleClicked)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(_ROW_HEIGHT)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(_ROW_HEIGHT)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(NAME, QHeaderView.ResizeMode.Stretch)
        self.cellClicked.connect(lambda row, _: self.pick(row))
        self.cellDoubleClicked.connect(self._on_double_click)
        self.itemChanged.connect(self._on_renamed)

    def pick(self, row: int) -> None:
        if row < len(self._ids):
            with self._task.reporting():
                teaching.pick_class(self._session, self._ids[row])

    def present(self) -> None:
        session, result = self._session, self._session.result
        self._ids, pixels, unit, area = session.ids, {}, "", 1.0
        if result and session.subjects.current:
            scale = Scale.of(session.subject, result)
            unit, area = scale.unit, scale.area
            if result.complete:
                totals = class_pixels(result).sum(axis=0).tolist()
                pixels = dict(zip(result.job.model.classes, totals, strict=True))
        size = "Volume" if result and result.job.source.spatial_dims == 3 else "Area"
        self.setHorizontalHeaderLabels(["", "Class", "Painted", f"{size} {unit}".strip(), "Share"])
        with signals_blocked(self):
            self.setRowCount(len(self._ids))
            for row, label in enumerate(self._ids):
                painted, count = session.painted.pixels.get(label), pixels.get(label)
                self._set(row, COLOUR, str(label))
                self._set(row, NAME, session.classes.name(label))
                self._set(row, PAINTED, f"{painted:,}" if painted else "")
                self._set(row, AREA, "" if count is None else _figure(count * area))
                self._set(row, SHARE, "" if count is None else _share(count, sum(pixels.values())))
                self._colour(row, QColor(session.classes.colour(label)))
            self.clearSelection()
            if session.in_hand:
                self.selectRow(self._ids.index(session.in_hand))
        rows = min(max(len(self._ids), _ROWS[0]), _ROWS[1])
        header = self.horizontalHeader().sizeHint().height()
        self.setFixedHeight(header + rows * _ROW_HEIGHT + 2 * self.frameWidth())

    def _set(self, row: int, column: int, text: str) -> None:
        if (item := self.item(row, column)) is None:
            self.setItem(row, column, item := QTableWidgetItem())
            flags, align = Qt.ItemFlag, Qt.AlignmentFlag
            if column == COLOUR:
                item.setFlags(flags.ItemIsEnabled)  # so that it keeps its colour when picked
                item.setTextAlignment(align.AlignCenter)
            elif column != NAME:
                item.setFlags(flags.ItemIsEnabled | flags.ItemIsSelectable)
                item.setTextAlignment(align.AlignRight | align.AlignVCenter)
        item.setText(text)

    def _colour(self, row: int, colour: QColor) -> None:
        self.item(row, COLOUR).setBackground(colour)
        self.item(row, COLOUR).setForeground(
            QColor("black" if colour.lightness() > 90 else "white")
        )

    def _on_double_click(self, row: int, column: int) -> None:
        if column == COLOUR:
            label = self._ids[row]
            colour = QColorDialog.getColor(QColor(self._session.classes.colour(label)), self)
            if colour.isValid():
                teaching.recolour_class(self._session, label, colour.name())

    def _on_renamed(self, item: QTableWidgetItem) -> None:
        teaching.rename_class(self._session, self._ids[item.row()], item.text())


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"


def _share(count: int, total: int) -> str:
    return f"{count / total:.1%}" if total else ""
