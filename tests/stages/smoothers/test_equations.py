"""Hsiao's equations 3.2 to 3.10 and 3.17 to 3.24."""

import itertools

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.stages.smoothers import Box, JiangSawchuk, Kuan, Quadrant
from tests.stages.plain import assert_close, flat_windows, mean, noise, response, windows

# shape, spacing, and the window that a width of 5 then means
GRIDS = [
    ((24, 31), None, (5, 5)),
    ((24, 31), (1, 2), (5, 3)),
    ((3, 2), None, (5, 5)),
    ((8, 11, 13), None, (5, 5, 5)),
    ((8, 11, 13), (2, 1, 1), (3, 5, 5)),
    ((8, 11, 13), (10, 1, 1), (1, 5, 5)),
]
grids = pytest.mark.parametrize(("shape", "spacing", "window"), GRIDS, ids=str)


def quadrants(values, window):
    """(quadrant, ..., member): the windows that have each pixel at a corner; octants in 3D."""
    around = windows(values, 2 * np.array(window) - 1)
    sides = [(slice(size), slice(size - 1, None)) for size in window]
    return np.array(
        [around[..., *corner].reshape(*values.shape, -1) for corner in itertools.product(*sides)]
    )


def epnsq(values, window):
    members = quadrants(values, window)
    return np.take_along_axis(members.mean(-1), members.var(-1).argmin(0)[None], 0)[0]


def llmmse(values, means, variances, noise_variance):
    """Equation 3.2, with a variance below the noise's taken as equal to it."""
    return means + (1 - noise_variance / np.maximum(variances, noise_variance)) * (values - means)


def smoothed(values, smoother, spacing=None):
    return ts.smooth(values[None], smoother, spacing=spacing)[0]


@grids
def test_box(shape, spacing, window):
    values = noise(shape)
    assert_close(smoothed(values, Box(window=5), spacing), mean(values, window))


@grids
@pytest.mark.parametrize("offset", [0, 5000])
def test_quadrant(shape, spacing, window, offset):
    values = noise(shape) + offset
    assert_close(smoothed(values, Quadrant(window=5), spacing), epnsq(values, window), 2e-6)


@pytest.mark.parametrize("width", [1, 4, 15])
def test_each_plane_picks_its_own_quadrant(width):
    planes = noise((3, 33, 140))
    expected = [epnsq(plane, (width, width)) for plane in planes]
    assert_close(ts.smooth(planes, Quadrant(window=width)), expected)


def test_the_quadrant_filter_keeps_a_step_exactly():
    step = np.float32(np.indices((40, 40))[1] >= 20)
    np.testing.assert_array_equal(smoothed(step, Quadrant()), step)


@grids
@pytest.mark.parametrize("sigma", [None, 1.5])
def test_kuan(shape, spacing, window, sigma):
    values = noise(shape)
    means = mean(values, window)
    offsets = (np.indices(window).T - np.array(window) // 2) * (spacing or 1)
    weights = np.exp(-0.5 * np.square(offsets / (sigma or np.inf)).sum(axis=-1)).T
    variances = response((values - means) ** 2, weights / weights.sum())
    found = smoothed(values, Kuan(window=5, sigma=sigma, noise_variance=0.7), spacing)
    assert_close(found, llmmse(values, means, variances, 0.7))


@grids
def test_jiang_sawchuk(shape, spacing, window):
    values = noise(shape)
    means = mean(values, window)
    variances = quadrants((values - means) ** 2, window).mean(axis=-1).min(axis=0)
    found = smoothed(values, JiangSawchuk(window=5, quadrant=5, noise_variance=0.5), spacing)
    assert_close(found, llmmse(values, means, variances, 0.5))


def test_each_planes_noise_variance_is_its_median_local_variance():
    planes = noise((2, 40, 50)) * np.float32([[[1]], [[30]]])
    for found, values in zip(ts.smooth(planes, Kuan(sigma=None)), planes, strict=True):
        means = mean(values, 7)
        variances = flat_windows((values - means) ** 2, 7).mean(axis=-1)
        assert_close(found, llmmse(values, means, variances, np.median(variances)))


def test_noise_variances_must_match_the_planes():
    with pytest.raises(ValueError, match="each of the 3 planes"):
        ts.smooth(noise((3, 9, 9)), Kuan(noise_variance=(1, 2)))
