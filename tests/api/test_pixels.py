"""However the pixels are stored, the labels are the same."""

import numpy as np
import pytest
import xarray

import napari_texseg as ts
from tests.scenes import agreement, grain, halves

IMAGE, STROKES, TRUTH = halves()


@pytest.fixture(params=["default", "hsiao"])
def segment(request):
    return lambda *args, **options: ts.segment(*args, method=request.param, **options)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def test_the_scene_is_segmented(segment):
    assert agreement(segment(IMAGE, STROKES), TRUTH) > 0.93


@pytest.mark.parametrize(
    "store",
    [
        *(lambda a, t=t: a.astype(t) for t in ("u2", "i2", "i8", "f2", "f4", "f8", ">u2", ">f4")),
        read_only,
        np.asfortranarray,
        lambda a: a.repeat(2, 1)[:, ::2],
        lambda a: a[::-1].copy()[::-1],
        xarray.DataArray,
        np.ma.masked_array,
        np.ndarray.tolist,
    ],
)
def test_storage_does_not_matter(segment, store):
    image = store(IMAGE)
    before = np.array(image)
    np.testing.assert_array_equal(segment(image, STROKES), segment(IMAGE, STROKES))
    np.testing.assert_array_equal(image, before)


def test_bool_is_zero_and_one(segment):
    binary = IMAGE > 128
    np.testing.assert_array_equal(segment(binary, STROKES), segment(binary.astype("u1"), STROKES))


@pytest.mark.parametrize(("gain", "offset"), [(257, 0), (1e-20, 0), (1e20, 0), (1, 1e6), (1, -500)])
def test_gain_and_offset_do_not_matter(segment, gain, offset):
    changed = IMAGE.astype(float) * gain + offset
    assert agreement(segment(changed, STROKES), segment(IMAGE, STROKES)) > 0.998


@pytest.mark.parametrize("how", ["nan", "inf", "masked array", "mask"])
def test_invalid_pixels_get_zero_and_harm_nothing(segment, how):
    hole = np.zeros(IMAGE.shape, bool)
    hole[30:50, 15:45] = hole[70, 100] = hole[:6] = True
    image = np.where(hole, {"nan": np.nan, "inf": -np.inf}.get(how, 1e9), IMAGE)
    image = np.ma.masked_array(image, hole) if how == "masked array" else image
    labels = segment(image, STROKES, mask=~hole if how == "mask" else None)
    np.testing.assert_array_equal(labels == 0, hole)
    assert agreement(labels[~hole], segment(IMAGE, STROKES)[~hole]) > 0.98


def test_invalid_pixels_have_no_probability():
    mask = np.indices(IMAGE.shape)[0] > 9
    total = ts.fit(IMAGE, STROKES).predict_proba(IMAGE, mask=mask).sum(axis=0)
    np.testing.assert_allclose(total, mask, atol=1e-5)


def test_an_image_without_valid_pixels():
    empty = np.full(IMAGE.shape, np.nan)
    assert not ts.fit(IMAGE, STROKES).predict(empty).any()
    with pytest.raises(ValueError, match="no valid pixels"):
        ts.segment(empty, STROKES)


def test_hot_pixels_harm_nothing(segment):
    hot = IMAGE.astype(np.uint16)
    hot[[5, 40, 41, 80, 60], [5, 25, 100, 70, 103]] = 65535
    assert agreement(segment(hot, STROKES), segment(IMAGE, STROKES)) > 0.99


def test_grey_saved_as_colour(segment):
    grey = segment(IMAGE, STROKES)
    np.testing.assert_array_equal(segment(np.dstack([IMAGE] * 3), STROKES, channel_axis=-1), grey)


def test_channels_on_any_axis_and_alpha(segment):
    rgb = np.dstack([grain(IMAGE.shape, 1, 5), IMAGE, grain(IMAGE.shape, 1, 6)])
    alpha = np.where(np.indices(IMAGE.shape)[0] < 20, IMAGE, 255).astype(np.uint8)
    labels = segment(rgb, STROKES, channel_axis=-1)
    assert agreement(labels, TRUTH) > 0.85
    first = segment(np.moveaxis(rgb, -1, 0), STROKES, channel_axis=0)
    np.testing.assert_array_equal(first, labels)
    np.testing.assert_array_equal(segment(np.dstack([rgb, alpha]), STROKES, channel_axis=2), labels)


def test_a_fourth_channel_of_ones_and_zeros_is_not_alpha():
    mostly_on = (grain(IMAGE.shape, 1, 5) > 110).astype(np.uint8)
    model = ts.fit(np.dstack([IMAGE, IMAGE, IMAGE, mostly_on]), STROKES, channel_axis=-1)
    assert model.normalisation.channels == 4


@pytest.mark.parametrize("channels", [3, 4])
def test_undeclared_colour_is_an_error(channels):
    with pytest.raises(ValueError, match="channel_axis"):
        ts.segment(np.dstack([IMAGE] * channels), STROKES)


def test_forty_channels_with_a_constant_one_and_twins(segment):
    channels = [halves(seed=2 * seed)[0] for seed in range(38)]
    image = np.stack([*channels, channels[0], np.full_like(IMAGE, 7)])
    assert agreement(segment(image, STROKES, channel_axis=0), TRUTH) > 0.9


@pytest.mark.parametrize("axes", [(0,), (0, 1)])
def test_axes_of_length_one(segment, axes):
    labels = segment(np.expand_dims(IMAGE, axes), np.expand_dims(STROKES, axes))
    np.testing.assert_array_equal(labels, np.expand_dims(segment(IMAGE, STROKES), axes))


@pytest.mark.parametrize("shape", [(2, 40, 50), (3, 40, 50), (8, 8), (50, 1), (1, 50), (2, 2)])
def test_small_and_thin_images(segment, shape):
    strokes = np.zeros(shape, int)
    strokes.flat[0], strokes.flat[-1] = 1, 2
    labels = segment(np.random.default_rng(0).random(shape), strokes)
    assert labels.shape == shape
    assert set(np.unique(labels)) <= {1, 2}


@pytest.mark.parametrize(
    ("image", "options", "error", "words"),
    [
        ("picture.png", {}, TypeError, "array of real numbers, not str"),
        (IMAGE + 1j, {}, TypeError, "complex"),
        (IMAGE[0], {}, ValueError, "rows and columns"),
        (IMAGE[:0], {}, ValueError, "rows and columns"),
        (IMAGE, {"channel_axis": 2}, ValueError, "only 2 axes"),
        (IMAGE, {"spatial_dims": 3}, ValueError, "spatial_dims"),
        (IMAGE, {"spacing": (1, 0)}, ValueError, "spacing"),
        (IMAGE, {"spacing": (1, 1, 1)}, ValueError, "spacing"),
        (IMAGE, {"mask": np.ones((5, 5))}, ValueError, r"\(5, 5\).*\(96, 128\)"),
        (IMAGE, {"method": "best"}, ValueError, "hsiao"),
        (IMAGE, {"iterations": -1}, ValueError, "iterations"),
        (IMAGE, {"n_classes": 3}, ValueError, "either labels or n_classes"),
        (IMAGE, {"chanel_axis": 0}, TypeError, "chanel_axis"),
        (np.zeros((300, 96, 128), "u1"), {"channel_axis": 0}, ValueError, "limit is 256"),
    ],
)
def test_bad_input_is_named(image, options, error, words):
    with pytest.raises(error, match=words):
        ts.segment(image, STROKES, **options)
