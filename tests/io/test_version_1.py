"""Files as users stored them. Never rewrite these: every later release must open them."""

from pathlib import Path

import imageio.v3 as iio
import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.io.strokes_file import read_strokes
from tests.scenes import agreement

FOLDER = Path(__file__).with_name("version_1")
NAMES = {1: "fine", 2: "coarse é"}


@pytest.mark.parametrize("method", ["default", "hsiao", "laws", "schwartz"])
def test_a_model_gives_the_labels_that_it_gave(method):
    model = ts.load(FOLDER / f"{method}.texseg")
    assert (model.names, model.colours) == (NAMES, {1: "#0a0b0c"})
    labels = model.predict(iio.imread(FOLDER / "image.png"))
    assert agreement(labels, iio.imread(FOLDER / f"{method}.png")) > 0.999


def test_strokes_open_whole():
    stored = read_strokes(FOLDER / "image.texstrokes")
    (image,) = stored.images
    expected = np.zeros(image.shape)
    expected[10, 5:25], expected[40, 90:110] = 1, 2
    np.testing.assert_array_equal(image.paint.labels(), expected)
    assert (stored.names, image.path, image.pixel_size) == (NAMES, "image.png", (0.25, 0.25))
