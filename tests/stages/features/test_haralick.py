from typing import get_args

import numpy as np
import pytest
from skimage.feature import graycomatrix, graycoprops

import napari_texseg as ts
from napari_texseg.stages.features.cooccurrence import Measure
from tests.scenes import grain
from tests.stages.plain import windows

MEASURES = get_args(Measure)


def by_scikit_image(grey, family):
    """(angles, measures, y, x), from one co-occurrence matrix for each window."""
    pairs = [family.distance], np.radians(family.angles), family.levels
    views = windows(grey, family.window).astype(np.uint8).reshape(grey.size, family.window, -1)
    matrices = np.concatenate([graycomatrix(view, *pairs, symmetric=True) for view in views], 2)
    maps = np.array([graycoprops(matrices, measure) for measure in family.measures])
    return maps.transpose(2, 0, 1).reshape(len(family.angles), -1, *grey.shape)


@pytest.mark.parametrize(
    "settings",
    [
        {"window": 7},
        {"window": 6, "distance": 3, "levels": 8},
        {"window": 15, "distance": 2, "angles": (30, 160, 180), "levels": 32},
        {"window": 2, "levels": 2},
        {"window": 5, "averaged": True},
    ],
    ids=str,
)
def test_equals_scikit_image(settings):
    image = grain((19, 26), 1)
    image[:9, :9] = 100  # flat windows have a correlation by convention only
    family = ts.features.Haralick(measures=MEASURES, limits=(0, 256), **settings)
    expected = by_scikit_image(image // (256 // family.levels), family)
    expected = expected.mean(axis=0) if family.averaged else np.concatenate(expected)
    found = ts.extract_features(image, family, normalise=False)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=2e-5)


def test_hot_pixels_do_not_squeeze_the_grey_levels():
    image = grain((64, 64), 1).astype(np.uint16)
    hot = image.copy()
    hot[0, :3] = 65535
    family = ts.features.Haralick(measures=["contrast"])
    clean, spoilt = (ts.extract_features(each, family)[:, 16:].mean() for each in (image, hot))
    assert spoilt == pytest.approx(clean, rel=0.05)


@pytest.mark.parametrize("settings", [{"window": 3, "distance": 3}, {"limits": (2, 2)}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(ValueError, match="must be"):
        ts.features.Haralick(**settings)
