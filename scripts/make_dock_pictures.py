"""Take the pictures of docs/stages.md and docs/batch-dock.md, on a screen or under xvfb-run."""

import contextlib
import tempfile
from pathlib import Path

import napari
import numpy as np
from PIL import Image
from qtpy.QtTest import QTest

import napari_texseg as ts

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"


def open_dock(viewer, name):
    viewer.window.remove_dock_widget("all")
    return viewer.window.add_plugin_dock_widget("napari-texseg", name)[1]


def wait(*tasks):
    while any(task.busy for task in tasks):
        QTest.qWait(20)


def photograph(viewer, name):
    QTest.qWait(200)
    viewer.reset_view()
    QTest.qWait(500)
    picture = Image.fromarray(viewer.screenshot(canvas_only=False, flash=False)).convert("RGB")
    picture.save(IMAGES / f"{name}.webp", quality=80, method=6)


def stages(viewer):
    viewer.open_sample("napari-texseg", "mosaic")
    for name in ("Features", "Smooth", "Class statistics"):
        dock = open_dock(viewer, name)
        dock.run()
        wait(dock.task)
    dock.up.setCurrentText("R5R5")
    photograph(viewer, "statistics")
    dock = open_dock(viewer, "Classify")
    dock.run()
    wait(dock.task)
    dock = open_dock(viewer, "Refine")
    dock.solver.value = ts.solvers.ICM(iterations=30)
    dock.misclassified.setChecked(True)
    dock.run()
    wait(dock.task)
    dock.go_to(12)
    wait(dock.task)
    photograph(viewer, "refine")


def batch(viewer):
    sample, folder = ts.samples.load("mosaic"), Path("fields")
    folder.mkdir()
    for number in range(8):
        field = np.rot90(sample.image, 2 * (number % 2))[16 * number :, 8 * number :]
        Image.fromarray(field).save(folder / f"field {number + 1}.png")
    Image.fromarray(sample.image // 64 * 64 % 128 * 2).save(folder / "spoilt.png")
    dock = open_dock(viewer, "Batch")
    dock.open_folder(folder)
    wait(dock.task)
    dock.table.point_at(dock.table.images[0])
    wait(dock.painter.task)
    dock.painter.sheet.strokes.data = sample.strokes
    dock.painter.sheet.strokes.metadata["class_names"] = sample.names
    dock.label_all()
    wait(dock.task, dock.painter.task)
    dock.task.say(dock.task.message.replace(f"{Path.cwd()}/", ""))
    photograph(viewer, "batch")


if __name__ == "__main__":
    viewer = napari.Viewer()
    viewer.window.resize(1280, 860)
    stages(viewer)
    viewer.layers.clear()
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        batch(viewer)
        viewer.close()
