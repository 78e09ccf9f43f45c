"""The files of a batch, with how each went."""

import html
from collections.abc import Iterable
from pathlib import Path

from qtpy.QtCore import Qt, Signal
from qtpy.QtGui import QColor, QStandardItem, QStandardItemModel
from qtpy.QtWidgets import QHeaderView, QTreeView

from napari_texseg.batch.results import Result

_KEY = Qt.ItemDataRole.UserRole  # what a cell is sorted by; for a file, its place in the folder
_COLUMNS = {
    "File": "Click a file to open it.",
    "Painted": "Whether it has strokes.",
    "Doubt": "How hard its classes are to tell apart, or how far it is from all of them.",
    "Note": "Whether it failed, or is unlike the training images.",
}
_FILE, _PAINTED, _DOUBT, _NOTE = range(4)
_ALERT = QColor("#e8684a")


class FileTable(QTreeView):
    chosen = Signal(object)  # a path

    def __init__(self) -> None:
        super().__init__(rootIsDecorated=False, uniformRowHeights=True, minimumHeight=160)
        self.setToolTip("Click a file to open it, or a heading to sort.")
        self.setEditTriggers(QTreeView.EditTrigger.NoEditTriggers)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.images: list[Path] = []
        self._rows: dict[Path, list[QStandardItem]] = {}
        self._model = QStandardItemModel(self)
        self._model.setSortRole(_KEY)
        for column, (title, tooltip) in enumerate(_COLUMNS.items()):
            self._model.setHorizontalHeaderItem(column, heading := QStandardItem(title))
            heading.setToolTip(tooltip)
        self.setModel(self._model)
        self.setSortingEnabled(True)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(_FILE, QHeaderView.ResizeMode.Stretch)
        for column, sample in ((_PAINTED, "Painted"), (_DOUBT, "Doubt"), (_NOTE, "unlike")):
            self.setColumnWidth(column, self.fontMetrics().horizontalAdvance(sample) + 24)
        self.clicked.connect(self._on_chosen)
        self.selectionModel().selectionChanged.connect(self._on_chosen)

    @property
    def order(self) -> list[Path]:
        """The files from top to bottom."""
        return [self.images[self._model.item(row).data(_KEY)] for row in range(len(self.images))]

    def fill(self, images: list[Path]) -> None:
        self.selectionModel().clear()
        self._model.setRowCount(0)
        self.images, self._rows = images, {}
        for number, image in enumerate(images):
            row = self._rows[image] = [QStandardItem() for _ in _COLUMNS]
            _write(row[_FILE], image.name, number, str(image))
            self._model.appendRow(row)
            self.mark_painted(image, False)
        self.forget(images)
        self.sortByColumn(_FILE, Qt.SortOrder.AscendingOrder)

    def mark_painted(self, image: Path, painted: bool) -> None:
        if row := self._rows.get(image):
            _write(row[_PAINTED], "yes" * painted, int(painted))

    def report(self, result: Result) -> None:
        row, doubt = self._rows[result.path], result.doubt
        word = (
            "failed" if result.error else "unlike" if result.unlike else "note" * bool(result.notes)
        )
        _write(
            row[_DOUBT], "" if doubt is None else f"{doubt:.1%}", -1.0 if doubt is None else doubt
        )
        _write(row[_NOTE], word, word, remarks(result))
        row[_NOTE].setForeground(_ALERT)

    def forget(self, images: Iterable[Path]) -> None:
        for image in images:
            _write(self._rows[image][_DOUBT], "", -1.0)
            _write(self._rows[image][_NOTE], "", "")

    def rank(self) -> None:
        """The most doubtful first."""
        self.sortByColumn(_DOUBT, Qt.SortOrder.DescendingOrder)
        self.scrollToTop()

    def point_at(self, image: Path) -> None:
        if row := self._rows.get(image):
            self.setCurrentIndex(row[_FILE].index())

    def _on_chosen(self) -> None:
        for index in self.selectionModel().selectedRows():
            self.chosen.emit(self.images[index.data(_KEY)])


def remarks(result: Result) -> str:
    unlike = "It is unlike the training images, so check it, and paint on it." * result.unlike
    return " ".join(filter(None, (result.error, unlike, *result.notes)))


def _write(item: QStandardItem, text: str, key: object, tooltip: str = "") -> None:
    item.setText(text)
    item.setData(key, _KEY)
    item.setToolTip(tooltip and f"<p>{html.escape(tooltip)}</p>")
