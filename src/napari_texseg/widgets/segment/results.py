"""The buttons that the user leaves with: tables, models, strokes, layers and code."""

from qtpy.QtWidgets import QApplication, QCheckBox, QDoubleSpinBox, QFileDialog, QWidget

from napari_texseg.io import model_file, strokes_file
from napari_texseg.viewer.segment import exports
from napari_texseg.viewer.segment.measures import Scale
from napari_texseg.viewer.segment.saving import open_file, save_strokes
from napari_texseg.viewer.segment.script import script
from napari_texseg.viewer.segment.session import Session
from napari_texseg.widgets.dock import Dock
from napari_texseg.widgets.forms import form_layout
from napari_texseg.widgets.inputs import row
from napari_texseg.widgets.segment.menus import folder, save_button


class Results(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._session = session
        self.areas = save_button(
            dock,
            session,
            "Export areas…",
            "Save each class's area and share as a CSV file.",
            exports.export_areas,
            "areas.csv",
        )
        self.save_model = save_button(
            dock,
            session,
            "Save model…",
            "Save the model, to apply it to other images here, in a batch or from Python.",
            exports.save_model,
            f"model{model_file.SUFFIX}",
        )
        self.save_strokes = save_button(
            dock,
            session,
            "Save strokes…",
            "Save every image's strokes with their classes, to carry on later.",
            save_strokes,
            f"strokes{strokes_file.SUFFIX}",
        )
        self.open = dock.button(
            "Open…", "Open a model or strokes. You can also drop the file on napari.", self._open
        )
        form = form_layout(self)
        form.addRow(row(self.areas, self.save_model))
        form.addRow(row(self.save_strokes, self.open))

    def present(self) -> None:
        for button in (self.areas, self.save_model):
            button.setEnabled(self._session.result is not None)
        self.save_strokes.setEnabled(bool(self._session.painted.pixels))

    def _open(self) -> None:
        kinds = f"Models and strokes (*{model_file.SUFFIX} *{strokes_file.SUFFIX});;All files (*)"
        if path := QFileDialog.getOpenFileName(self, "Open", str(folder(self._session)), kinds)[0]:
            open_file(self._session, path)


class MoreResults(QWidget):
    def __init__(self, dock: Dock, session: Session) -> None:
        super().__init__()
        self._session = session
        self.probabilities = QCheckBox("Probabilities", toolTip="Show a plane for each class.")
        self.probabilities.toggled.connect(lambda on: session.choose(probabilities=on))
        self.uncertainty = QCheckBox("Uncertainty", toolTip="Show where the result is least sure.")
        self.uncertainty.toggled.connect(lambda on: session.choose(uncertainty=on))
        self.least = QDoubleSpinBox(maximum=1e15, decimals=4, specialValueText="any")
        self.least.setToolTip("Regions with a smaller area than this are left out.")
        self.regions = dock.button(
            "Show regions",
            "Add a layer of the separate regions, with their measurements.",
            lambda: exports.show_regions(session, self.least.value()),
        )
        self.region_table = save_button(
            dock,
            session,
            "Export regions…",
            "Save each separate region's measurements as a CSV file.",
            lambda session, path: exports.show_regions(session, self.least.value(), path),
            "regions.csv",
        )
        self.labels = save_button(
            dock,
            session,
            "Export labels…",
            "Save the result as a TIFF or an OME-Zarr, with its colours and pixel size.",
            exports.export_labels,
            "labels.tif",
            ".tiff",
            ".zarr",
        )
        self.copy = dock.button(
            "Copy as Python", "Copy code for napari's console that gives this result.", self._copy
        )
        form = form_layout(self)
        form.addRow(row(self.probabilities, self.uncertainty))
        form.addRow("Smallest region", self.least)
        form.addRow(row(self.regions, self.region_table))
        form.addRow(row(self.labels, self.copy))

    def present(self) -> None:
        session = self._session
        for button in (self.regions, self.region_table, self.labels, self.copy):
            button.setEnabled(session.result is not None)
        if session.result and session.subjects.current:
            self.least.setSuffix(f" {Scale.of(session.subject, session.result).unit}")

    def _copy(self) -> None:
        QApplication.clipboard().setText(script(self._session))
        self._session.tell("Copied. Paste it into napari's console.")
