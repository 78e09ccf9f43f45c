"""A model on other images."""

import os
import subprocess
import sys

import numpy as np
import pytest

import napari_texseg as ts
from tests.scenes import agreement, grain, halves

IMAGE, STROKES, TRUTH = halves()
OTHER, OTHER_STROKES, OTHER_TRUTH = halves((120, 150), seed=9)


@pytest.fixture(scope="module")
def model():
    return ts.fit(IMAGE, STROKES)


def test_a_new_image(model):
    assert agreement(model.predict(OTHER), OTHER_TRUTH) > 0.95


@pytest.mark.parametrize(("sigma", "label"), [(0.5, 1), (2, 2)])
def test_an_image_of_one_class(model, sigma, label):
    assert np.mean(model.predict(grain((100, 100), sigma, 4)) == label) > 0.98


def test_prototype_images_of_different_sizes():
    images = [grain((64, 64), 0.5, 3), grain((90, 70), 2, 4)]
    model = ts.fit(images, [np.full(image.shape, n) for n, image in enumerate(images, start=1)])
    assert agreement(model.predict(OTHER), OTHER_TRUTH) > 0.95


def test_images_and_labels_must_pair_up():
    with pytest.raises(ValueError, match="2 images and 1 label"):
        ts.fit([IMAGE, OTHER], [STROKES])


@pytest.mark.parametrize(
    "convert", [lambda a: a.astype("u2") * 257, lambda a: a / 255, lambda a: a.astype("f4")]
)
def test_another_bit_depth_is_adapted_to(model, convert):
    assert agreement(model.predict(convert(OTHER)), model.predict(OTHER)) > 0.998


def test_twelve_bits_are_adapted_to(model):
    assert agreement(model.predict(OTHER.astype("u2") * 16), model.predict(OTHER)) > 0.99


@pytest.mark.parametrize("image", [OTHER * 1e6, OTHER + 1e6, OTHER * 1e-7, OTHER - 3000.0])
def test_a_far_range_is_refused(model, image):
    with pytest.raises(ValueError, match=r"values run from.*model expects"):
        model.predict(image)


def test_another_channel_count_is_refused(model):
    colour = np.dstack([OTHER, OTHER // 2, 255 - OTHER])
    with pytest.raises(ValueError, match=r"1 channel.*has 3"):
        model.predict(colour, channel_axis=-1)
    with pytest.raises(ValueError, match=r"3 channel.*has 1"):
        ts.fit(colour, OTHER_STROKES, channel_axis=-1).predict(OTHER)
    grey = model.predict(np.dstack([OTHER] * 3), channel_axis=-1)
    np.testing.assert_array_equal(grey, model.predict(OTHER))


def test_another_pixel_size_is_refused():
    model = ts.fit(IMAGE, STROKES, spacing=0.5)
    np.testing.assert_array_equal(model.predict(OTHER, spacing=0.51), model.predict(OTHER))
    with pytest.raises(ValueError, match=r"pixel size.* 2 x 2.* 0.5 x 0.5"):
        model.predict(OTHER, spacing=2)


def test_strokes_of_an_unknown_class_are_refused(model):
    with pytest.raises(ValueError, match="Label 3 is painted"):
        model.predict(IMAGE, STROKES + (STROKES == 2))


@pytest.mark.parametrize("method", ["default", "hsiao"])
def test_training_further_keeps_the_old_classes_and_gains_new_ones(method, tmp_path):
    base = ts.load(ts.fit(IMAGE, STROKES, method=method).save(tmp_path / "base"))
    stripes = grain((96, 96), (0.4, 6), 2)
    model = ts.fit(stripes, np.full(stripes.shape, 9), base=base)
    assert model.classes == (1, 2, 9)
    assert (model.method, model.normalisation) == (base.method, base.normalisation)
    assert np.mean(model.predict(grain((96, 96), (0.4, 6), 3)) == 9) > 0.95
    assert agreement(model.predict(OTHER), OTHER_TRUTH) > 0.85


def test_a_time_series_is_its_planes(model):
    series = np.stack([halves(seed=seed)[0] for seed in (2, 4, 6)])
    expected = np.stack([model.predict(plane) for plane in series])
    np.testing.assert_array_equal(model.predict(series), expected)
    assert model.predict_proba(series).shape == (2, *series.shape)


def test_strokes_on_one_plane_serve_the_series(model):
    series, strokes = np.stack([OTHER[:96, :128], IMAGE]), np.stack([STROKES * 0, STROKES])
    assert ts.fit(series, strokes, spatial_dims=2) == model


def test_a_fresh_process_with_other_threads_and_no_qt_agrees(tmp_path):
    sample = ts.samples.load("mosaic")
    ts.fit(sample.image, sample.strokes).save(tmp_path / "model")
    script = """
import sys
import napari_texseg as ts
assert not {"numba", "numpy", "napari", "qtpy"} & set(sys.modules)
import numpy as np
image, strokes, *_ = ts.samples.load("mosaic")
np.save("labels", [ts.load("model").predict(image, strokes), ts.segment(image, strokes)])
assert not {"napari", "qtpy"} & set(sys.modules)
"""
    threads = {"NUMBA_NUM_THREADS": "5", "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | threads, check=True
    )
    for labels in np.load(tmp_path / "labels.npy"):
        np.testing.assert_array_equal(labels, ts.segment(sample.image, sample.strokes))
