"""Hsiao's equations 2.8 to 2.14, and Figure 2.1."""

import numpy as np
import pytest

import napari_texseg as ts
from napari_texseg.stages.block import Spacing
from tests.stages.plain import assert_close, flat_windows, mean, noise, response

VECTORS = {
    "L3": [1, 2, 1],
    "E3": [-1, 0, 1],
    "S3": [-1, 2, -1],
    "L5": [1, 4, 6, 4, 1],
    "E5": [-1, -2, 0, 2, 1],
    "S5": [-1, 0, 2, 0, -1],
    "W5": [-1, 2, 0, -2, 1],
    "R5": [1, -4, 6, -4, 1],
    "L7": [1, 6, 15, 20, 15, 6, 1],
    "E7": [-1, -4, -5, 0, 5, 4, 1],
    "S7": [-1, -2, 1, 4, 1, -2, -1],
    "W7": [-1, 0, 3, 0, -3, 0, 1],
    "R7": [1, -2, -1, 4, -1, -2, 1],
    "O7": [-1, 6, -15, 20, -15, 6, -1],
}
EQUATIONS = {
    "variance": lambda g, w: flat_windows(g, w).var(axis=-1),  # 2.9
    "mean": mean,  # 2.10
    "residual variance": lambda g, w: mean((g - mean(g, w)) ** 2, w),  # 2.11
    "mean square": lambda g, w: mean(g**2, w),  # 2.12
    "mean deviation": lambda g, w: abs(flat_windows(g, w) - mean(g, w)[..., None]).mean(-1),  # 2.13
    "mean absolute": lambda g, w: mean(abs(g), w),  # 2.14
}


def mask_of(name):
    mask = np.ones(())
    for start in range(0, len(name), 2):
        mask = np.multiply.outer(mask, VECTORS[name[start : start + 2]])
    return mask


def laws(image, spacing=None, **settings):
    family = ts.features.Laws(**settings)
    return ts.extract_features(image, family, normalise=False, spacing=spacing)


def test_e5l5_is_that_of_figure_2_1():
    impulse = np.pad([[1.0]], 4)
    (plane,) = laws(impulse, masks=["E5L5"], statistic="mean", window=1)
    printed = [[-1, -4, -6, -4, -1], [-2, -8, -12, -8, -2], [0] * 5, [2, 8, 12, 8, 2]]
    np.testing.assert_array_equal(plane[6:2:-1, 6:1:-1], printed)


def test_every_vector():
    image, masks = noise((23, 31)), [name + other for name in VECTORS for other in ("E3", name)]
    for plane, mask in zip(
        laws(image, masks=masks, statistic="mean", window=1), masks, strict=True
    ):
        assert_close(plane, response(image, mask_of(mask)))


@pytest.mark.parametrize("statistic", EQUATIONS)
@pytest.mark.parametrize("window", [4, 7, 31])
def test_macro_statistics(statistic, window):
    image, masks = noise((23, 37)), ("E5L5", "E5S5", "L5S5", "R5R5")
    for plane, mask in zip(laws(image, statistic=statistic, window=window), masks, strict=True):
        assert_close(plane, EQUATIONS[statistic](response(image, mask_of(mask)), window))


@pytest.mark.parametrize("statistic", EQUATIONS)
@pytest.mark.parametrize(("spacing", "window"), [((1, 1, 1), 7), ((2, 1, 1), (3, 7, 7))])
def test_volumes(statistic, spacing, window):
    volume, masks = noise((9, 12, 14)), ("E5S5", "S3S3")
    names = ts.features.Laws(masks=masks).names(1, Spacing(*spacing))
    planes = laws(volume, spacing, masks=masks, statistic=statistic)
    assert len(planes) == 6 + 3
    for plane, name in zip(planes, names, strict=True):
        assert_close(plane, EQUATIONS[statistic](response(volume, mask_of(name)), window))


def test_no_axis_of_a_volume_is_special():
    volume = noise((10, 11, 12))
    means = [np.sort(laws(v).mean(axis=(1, 2, 3))) for v in (volume, volume.transpose(2, 0, 1))]
    assert_close(*means)


def test_an_unknown_mask_is_refused():
    with pytest.raises(ValueError, match="not a mask"):
        ts.features.Laws(masks=["E5X5"])
