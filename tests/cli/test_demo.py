import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import napari_texseg as ts
from napari_texseg.cli.main import app

WITHOUT_QT = """
import sys
sys.modules.update(dict.fromkeys(["qtpy", "PyQt6", "PySide6", "napari"]))
from napari_texseg.cli.main import app
app()
"""


def without_qt(*arguments):
    command = [sys.executable, "-c", WITHOUT_QT, "demo", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_draws_each_region_in_its_own_colour_without_qt(tmp_path):
    assert without_qt("--save", tmp_path / "new" / "out.png").returncode == 0
    picture = np.array(Image.open(tmp_path / "new" / "out.png"), float)
    truth = ts.samples.load("mosaic").truth
    hues = picture - picture.mean(axis=2, keepdims=True)
    usual = np.array([np.median(hues[truth == label], axis=0) for label in range(1, 6)])
    nearest = np.linalg.norm(hues[:, :, None] - usual, axis=3).argmin(axis=2) + 1
    assert np.mean(nearest == truth) > 0.9


def test_a_window_without_qt_says_what_to_install():
    done = without_qt()
    assert done.returncode == 1
    assert "pip install pyqt6" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "advice"), [(["--sample", "cells"], "mosaic"), (["--save", "out"], ".png")]
)
def test_bad_options_are_named(arguments, advice):
    done = CliRunner().invoke(app, ["demo", *arguments])
    assert done.exit_code == 1
    assert advice in done.stderr
