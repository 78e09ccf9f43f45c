"""The Segment dock in real napari."""

import csv

import numpy as np
import pytest
from npe2 import PluginManifest
from qtpy.QtCore import Qt
from qtpy.QtWidgets import QApplication, QFileDialog, QScrollArea

import napari_texseg as ts
from napari_texseg.viewer.segment import work
from napari_texseg.widgets.segment.class_table import AREA, NAME, PAINTED, SHARE
from napari_texseg.widgets.segment.dock import Segment
from tests.scenes import halves
from tests.widgets.conftest import COMPILING

IMAGE, STROKES, TRUTH = halves()


@pytest.fixture
def rest(qtbot):
    """`rest(dock)` waits for the result."""
    return lambda dock: qtbot.waitUntil(lambda: not dock.session.working, timeout=COMPILING)


@pytest.fixture
def dock(viewer, open_dock, rest):
    viewer.add_image(IMAGE, name="image")
    viewer.add_labels(STROKES.copy(), name="strokes")
    dock = open_dock(Segment)
    rest(dock)
    return dock


@pytest.fixture
def save_as(monkeypatch, tmp_path):
    """`save_as("a")` answers the next dialog, and gives the folder."""

    def answer(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), ""))
        return tmp_path

    return answer


def shown(viewer):
    return viewer.layers["image segmentation"].data


def column(dock, index):
    return [dock.table.item(row, index).text() for row in range(dock.table.rowCount())]


def test_from_nothing_to_a_table_of_areas(viewer, open_dock, rest, qtbot, save_as, untipped):
    dock = open_dock(Segment)
    assert "Open an image" in dock.guidance.text()
    viewer.add_image(IMAGE, name="image")
    rest(dock)
    for row in (0, 1):
        cell = dock.table.visualItemRect(dock.table.item(row, NAME)).center()
        qtbot.mouseClick(dock.table.viewport(), Qt.MouseButton.LeftButton, pos=cell)
        strokes = viewer.layers.selection.active
        strokes.data_setitem(np.nonzero(row + 1 == STROKES), strokes.selected_label)
    dock.table.item(0, NAME).setText("<b>x")
    qtbot.keyClicks(dock.image_form.pixel_size, "0,5 um")
    qtbot.keyClick(dock.image_form.pixel_size, Qt.Key.Key_Return)
    rest(dock)
    np.testing.assert_array_equal(shown(viewer), ts.segment(IMAGE, STROKES))
    counts = np.bincount(shown(viewer).ravel())[1:]
    assert column(dock, NAME) == ["<b>x", "Class 2"]
    assert column(dock, PAINTED) == ["720", "720"]
    assert column(dock, AREA) == [f"{count / 4:,.0f}" for count in counts]
    assert column(dock, SHARE) == [f"{count / IMAGE.size:.1%}" for count in counts]
    folder = save_as("areas")
    dock.results.areas.click()
    rest(dock)
    with (folder / "areas.csv").open(encoding="utf-8-sig") as file:
        assert [float(row["area"]) for row in csv.DictReader(file)] == list(counts / 4)
    qtbot.waitUntil(lambda: "second stroke" in dock.trust.text(), timeout=COMPILING)
    assert not untipped(dock)


def test_it_fits_a_laptop(dock):
    dock.find.click()
    assert dock.findChild(QScrollArea).widget().sizeHint().height() < 600
    assert dock.findChild(QScrollArea).widget().minimumSizeHint().width() < 350


def test_a_dropped_model_opens_the_dock(viewer, rest, npe2pm, tmp_path):
    npe2pm.register(PluginManifest.from_distribution("napari-texseg"))
    path = ts.fit(IMAGE, STROKES).but(names={1: "fine"}).save(tmp_path / "a.texseg")
    image = viewer.add_image(halves(seed=3)[0], name="image")
    viewer.open(path, plugin="napari-texseg")
    (dock,) = viewer.window.dock_widgets.values()
    rest(dock)
    np.testing.assert_array_equal(shown(viewer), ts.load(path).predict(image))
    assert column(dock, NAME) == ["fine", "Class 2"]
    path.write_text(path.read_text()[:100])
    viewer.open(path, plugin="napari-texseg")
    rest(dock)
    assert "truncated" in dock.guidance.text()


def test_a_dropped_file_finds_the_open_dock(dock, viewer, npe2pm, tmp_path):
    npe2pm.register(PluginManifest.from_distribution("napari-texseg"))
    viewer.open(dock.model.save(tmp_path / "a.texseg"), plugin="napari-texseg")
    assert len(viewer.window.dock_widgets) == 1
    assert dock.session.choices.base is not None


def test_saved_strokes_and_model_reopen(dock, viewer, rest, save_as):
    before = shown(viewer)
    save_as("a")
    dock.results.save_strokes.click()
    folder = save_as("b")
    dock.results.save_model.click()
    rest(dock)
    for name in ("a.texstrokes", "b.texseg"):
        viewer.layers.remove("image segmentation")
        dock.open(folder / name)
        rest(dock)
        np.testing.assert_array_equal(shown(viewer), before)


def test_the_slider_changes_the_number_of_classes(dock, viewer, rest):
    dock.find.click()
    dock.found_row.count.setValue(3)
    rest(dock)
    np.testing.assert_array_equal(shown(viewer), ts.segment(IMAGE, n_classes=3))


def test_the_copied_script_follows_the_controls(dock, viewer, rest):
    override = next(iter(dock.method_form.overrides.values()))
    override.number.stepBy(-2)
    rest(dock)
    assert not override.auto.isChecked()
    assert dock.method_form.settings.value == dock.session.choices.method != ts.METHODS["default"]
    for preset in ("default", "hsiao"):
        dock.method_form.preset.setCurrentText(preset)
        rest(dock)
        dock.more_results.copy.click()
        exec(QApplication.clipboard().text(), names := {"viewer": viewer})
        np.testing.assert_array_equal(names["labels"], shown(viewer))


def test_the_hint_rings_a_spot_until_the_next_stroke(dock, viewer, rest):
    dock.hint.click()
    rest(dock)
    (spot,) = viewer.layers["paint here"].data
    np.testing.assert_allclose(viewer.scene.camera.center[-2:], spot)
    assert viewer.layers.selection.active == viewer.layers["strokes"]
    viewer.layers["strokes"].paint(spot, 1)
    rest(dock)
    assert "paint here" not in viewer.layers


def test_every_kind_of_output_shows(dock, viewer, rest):
    more = dock.more_results
    for button in (more.probabilities, more.uncertainty, more.regions):
        button.click()
    rest(dock)
    assert len(viewer.layers) == 6
    assert not dock.task.message


def test_reopening_leaves_one_update_for_each_stroke(dock, viewer, open_dock, rest, monkeypatch):
    for _ in range(3):
        viewer.layers["strokes"].paint((48, 64), 3)
        QApplication.processEvents()
        viewer.window.remove_dock_widget(dock)  # in mid-run
        dock = open_dock(Segment)
        rest(dock)
    fits = []
    monkeypatch.setattr(work, "fit", lambda *given, fit=work.fit: fits.append(1) or fit(*given))
    viewer.layers["strokes"].paint((48, 64), 1)
    rest(dock)
    assert len(fits) == 1
    assert len(viewer.layers) == 3


def test_the_lists_follow_and_steer_the_session(dock, viewer, rest):
    form = dock.image_form
    viewer.add_image(np.zeros((2, 3, 4, 32, 32)), name="five")
    form.image.setCurrentText("five")
    rest(dock)
    assert (form.axes.currentData(), form.strokes.layer) == ("TTZYX", None)
    form.axes.setCurrentIndex(form.axes.findData("TCZYX"))
    rest(dock)
    assert dock.session.subject.snapshot(dock.session.cache).source.channels == 3
    viewer.layers.remove("five")
    rest(dock)
    assert (form.image.currentText(), form.strokes.currentText()) == ("image", "strokes")
    viewer.layers.clear()
    rest(dock)
    assert "Open an image" in dock.guidance.text()
