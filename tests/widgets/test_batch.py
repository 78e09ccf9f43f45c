import shutil

import numpy as np
import pytest
import tifffile
import zarr
from PIL import Image
from typer.testing import CliRunner

import napari_texseg as ts
from napari_texseg.cli.main import app
from napari_texseg.io.images import read_image, read_labels
from napari_texseg.io.layers import layer_source
from napari_texseg.io.painted import painted_strokes
from napari_texseg.viewer.batch import work
from napari_texseg.viewer.segment import brush
from napari_texseg.widgets.batch import start
from napari_texseg.widgets.batch.dock import Batch
from napari_texseg.widgets.segment.dock import Segment
from tests.scenes import agreement, halves

_, STROKES, TRUTH = halves(ids=(2, 300))


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "échantillons 1").mkdir()
    for seed, name in enumerate(("a.png", "a.tif", "b.png")):
        Image.fromarray(halves(seed=2 * seed)[0]).save(folder / name)
    return folder


class User:
    def __init__(self, dock, folder, settle):
        self.dock, self.folder, self._settle = dock, folder, settle
        dock.open_folder(folder)
        self.wait()

    def wait(self):
        said = self._settle(self.dock.task)
        return f"{said} {self._settle(self.dock.painter.task)}".strip()

    def press(self, button):
        getattr(self.dock, f"{button}_button").click()
        return self.wait()

    def open(self, name):
        self.dock.table.point_at(self.folder / name)
        self.dock.table.clicked.emit(self.dock.table.currentIndex())
        self.wait()
        return self.dock.painter.sheet.strokes

    def cells(self, image):
        model, row = self.dock.table.model(), self.dock.table.order.index(image)
        return [model.index(row, column).data() for column in range(model.columnCount())]

    def saved(self, name, folder="strokes"):
        source = read_image(self.folder / name).source()
        strokes = painted_strokes(self.folder / folder / f"{name}.texstrokes", source)
        labels = np.zeros(source.shape, int)
        labels.ravel()[strokes.positions] = strokes.labels
        return labels


@pytest.fixture
def arrive(open_dock, folder, settle):
    return lambda: User(open_dock(Batch), folder, settle)


@pytest.fixture
def user(arrive):
    return arrive()


def texseg(*words):
    outcome = CliRunner().invoke(app, list(map(str, words)))
    assert outcome.exit_code == 0, outcome.output


def test_it_writes_what_the_command_writes(user, folder, tmp_path, output):
    assert "No image is painted" in user.press("label")
    user.open("a.png").data = STROKES * (STROKES == 2)
    user.dock.painter.label.setValue(300)
    user.dock.painter.name.setText("<b>x")
    user.dock.painter.name.editingFinished.emit()
    user.open("a.tif").data = STROKES * (STROKES == 300)
    assert user.press("retrain") == "Learned 2 painted images."
    preview = output("labels").data
    assert agreement(preview, TRUTH) > 0.9
    user.dock.options.editors["spacing"].widget.value = "0.5 um"
    assert "Labelled 3 of 3." in user.press("label")
    assert "<b>x: " in user.dock.summary.text()
    np.testing.assert_array_equal(output("labels").data, preview)
    model, theirs, ours = tmp_path / "m.texseg", tmp_path / "out", folder / "results"
    common = folder, "--labels", folder / "strokes", "--spacing", "0.5 um"
    texseg("fit", *common, "--name", "300=<b>x", "-o", model)
    texseg("predict", model, *common, "-o", theirs)
    assert (ours / "areas.csv").read_bytes() == (theirs / "areas.csv").read_bytes()
    files = list(ours.glob("*.tif"))
    assert len(files) == 3
    for file in files:
        np.testing.assert_array_equal(read_labels(file), read_labels(theirs / file.name))


def test_review_starts_with_the_unlike_image_and_survives_a_restart(viewer, folder, arrive, output):
    Image.fromarray((np.indices((96, 128))[0] % 6 // 3 * 200).astype(np.uint8)).save(
        folder / "z.png"
    )
    (folder / "broken.tif").write_text("text")
    user = arrive()
    user.open("a.png").data = STROKES
    said = user.press("label")
    assert "Labelled 4 of 5. 1 failed" in said
    assert "1 is unlike" in said
    order = user.dock.table.order
    doubts = [user.dock.results[image].doubt for image in order[:4]]
    assert doubts == sorted(doubts, reverse=True)
    assert [user.cells(image)[-1] for image in order] == ["unlike", "", "", "", "failed"]
    viewer.window.remove_dock_widget("all")
    user = arrive()
    assert user.dock.table.order == order
    assert user.cells(folder / "a.png")[1] == "yes"
    assert "unlike the training images" in user.press("next")
    for image in order[1:4]:
        user.press("next")
        assert viewer.layers[0].name == image.name
        assert len(viewer.layers) == 3
        assert agreement(output("labels").data, TRUTH) > 0.9
    assert "broken.tif cannot be read" in user.press("next")
    assert "seen every file" in user.press("next")


@pytest.mark.parametrize("event", ["wait", "open", "delete", "clear", "close", "leave"])
def test_strokes_are_saved_whatever_comes_next(event, viewer, user, tmp_path, qtbot):
    layer = user.open("a.png")
    layer.paint((20, 20), 5)
    layer.paint((60, 60), 6)
    layer.undo()
    painted = layer.data.copy()
    {
        "wait": lambda: qtbot.waitUntil(
            (user.folder / "strokes/a.png.texstrokes").exists, timeout=60_000
        ),
        "open": lambda: user.open("b.png"),
        "delete": lambda: viewer.layers.remove(layer),
        "clear": viewer.layers.clear,
        "close": lambda: viewer.window.remove_dock_widget("all"),
        "leave": lambda: user.dock.open_folder(tmp_path),
    }[event]()
    np.testing.assert_array_equal(user.saved("a.png"), painted)
    if event in ("open", "delete", "clear"):
        np.testing.assert_array_equal(user.open("a.png").data, painted)


def test_strokes_that_cannot_be_saved_stay_open(user, folder):
    (folder / "strokes").write_text("in the way")
    user.open("a.png").data = STROKES
    assert user.open("b.png").name == "a.png strokes"
    assert "cannot be saved" in user.wait()
    user.dock.strokes.line.setText("elsewhere")
    user.dock.strokes.line.editingFinished.emit()
    user.wait()
    assert user.open("b.png").name == "b.png strokes"
    np.testing.assert_array_equal(user.saved("a.png", "elsewhere"), STROKES)


def test_strokes_from_elsewhere_are_never_overwritten(user, folder):
    user.open("b.png").data = STROKES
    layer = user.open("a.png")
    theirs = (folder / "strokes/b.png.texstrokes").read_bytes()
    (folder / "strokes/a.png.texstrokes").write_bytes(theirs)
    layer.paint((20, 20), 1)
    user.open("b.png").data = 0 * STROKES
    assert (folder / "strokes/a.png (earlier 1).texstrokes").read_bytes() == theirs
    (folder / "strokes/a.tif.texstrokes").write_bytes(theirs[:40])
    assert user.open("a.tif").name == "b.png strokes"
    assert "truncated" in user.wait()
    assert (folder / "strokes/a.tif.texstrokes").read_bytes() == theirs[:40]
    assert user.cells(folder / "b.png")[1] == ""


def test_a_model_file_is_used_as_it_is_until_retrained(user, folder, tmp_path):
    model = ts.fit(halves()[0], STROKES).but(names={2: "fine"})
    user.open("b.png").paint((48, 64), 7)
    user.dock.start.choice.setCurrentText(start.FILE)
    assert "Choose the model's file" in user.press("label")
    user.dock.start.file.value = model.save(tmp_path / "m.texseg")
    user.press("label")
    labels = read_labels(folder / "results/b.labels.tif")
    np.testing.assert_array_equal(labels, model.predict(read_image(folder / "b.png").data))
    user.press("retrain")
    user.dock.save_model(tmp_path / "more.texseg")
    user.wait()
    assert ts.load(tmp_path / "more.texseg").classes == (2, 7, 300)
    user.dock.painter.label.setValue(2)
    assert user.dock.painter.name.text() == "fine"
    user.dock.painter.name.setText("pore")
    user.dock.painter.name.editingFinished.emit()
    assert 'is "fine" in the model, but "pore"' in user.press("retrain")


def test_it_works_beside_segment_and_takes_its_model(viewer, user, open_dock, qtbot, output):
    session = open_dock(Segment).session
    user.open("a.png").data = STROKES
    qtbot.waitUntil(lambda: session.settled and bool(output("segmentation")), timeout=240_000)
    user.dock.start.choice.setCurrentText(start.SEGMENT)
    user.open("b.png")
    assert not [layer for layer in viewer.layers if layer.name.startswith("a.png")]
    assert "Labelled 3 of 3." in user.press("label")
    assert agreement(output("labels").data, TRUTH) > 0.9


def test_a_calibrated_series_of_channels_opens_as_the_batch_reads_it(folder, arrive, output):
    for file in list(folder.iterdir()):
        file.unlink()
    image, strokes, truth = halves((3, 2, 64, 96))
    about = {"axes": "TCYX", "unit": "um"}
    tifffile.imwrite(folder / "c.tif", image, imagej=True, resolution=(4, 4), metadata=about)
    user = arrive()
    user.open("c.tif").data = strokes[:, :1]
    source = layer_source(user.dock.painter.sheet.image)
    assert (source.channel_axis, source.pixel_size, source.unit) == (1, (0.25, 0.25), "µm")
    user.press("label")
    assert agreement(output("labels").data, truth[:, :1]) > 0.9


def test_a_slide_is_a_pyramid_that_is_marked_with_shapes(folder, arrive, output, monkeypatch):
    monkeypatch.setattr(brush, "_PAINTABLE", (100, 100))
    monkeypatch.setattr(work, "_OVERVIEW", 32)
    zarr.save_array(folder / "s.zarr", halves()[0])
    user = arrive()
    user.dock.options.editors["zarr"].value = True
    user.dock.painter.label.setValue(2)
    shapes = user.open("s.zarr")
    assert user.dock.painter.sheet.image.multiscale
    for label, left in ((2, 10), (300, 90)):
        user.dock.painter.label.setValue(label)
        shapes.add_rectangles([[10, left], [80, left + 20]])
    assert "too large to preview" in user.press("retrain")
    user.open("a.png")
    assert list(user.open("s.zarr").features["class"]) == [2, 300]
    assert "Labelled 4 of 4." in user.press("label")
    assert agreement(output("labels").data[0], TRUTH) > 0.9


def test_cancelling_keeps_what_is_done_and_a_rerun_finishes(user, folder):
    user.open("a.png").data = STROKES
    for number in range(6):
        shutil.copy(folder / "b.png", folder / f"c{number}.png")
    user.dock.open_folder(folder)
    user.wait()
    batch = user.dock._recipe().label(user.dock.table.images, folder / "results")
    next(event for event in batch if hasattr(event, "outputs"))
    batch.close()
    assert "Labelled 9 of 9." in user.press("label")
    assert [result.reused for result in user.dock.results.values()] == [True] + [False] * 8


def test_a_folder_without_images_says_so(user, tmp_path):
    for place, words in ((tmp_path, "holds no PNG"), (tmp_path / "none", "is not a folder")):
        user.dock.open_folder(place)
        assert words in user.wait()
        assert "Choose a folder" in user.press("label")
