import numpy as np
import pytest
from skimage.filters import gabor

import napari_texseg as ts
from tests.stages.plain import assert_close, mean, noise


@pytest.mark.parametrize(
    "settings",
    [{}, {"frequencies": [0.15], "orientations": 7, "bandwidth": 1.7, "window": 1}],
    ids=str,
)
def test_equals_scikit_image(settings):
    image, family = noise((45, 52)), ts.features.Gabor(**settings)
    expected = [
        mean(np.hypot(*gabor(image.astype(float), f, angle, family.bandwidth)), family.window)
        for f in family.frequencies
        for angle in np.linspace(0, np.pi, family.orientations, endpoint=False)
    ]
    assert_close(ts.extract_features(image, family, normalise=False), expected)


def test_a_wave_on_oblong_pixels_is_found_at_its_true_frequency():
    wave = np.cos(2 * np.pi * 0.1 * 2 * np.arange(80))[:, None] * np.ones(60)
    planes = ts.extract_features(wave, ts.features.Gabor(), normalise=False, spacing=(2, 1))
    assert planes[:, 40, 30].argmax() == 2  # 0.1 at 90 degrees
    assert planes[2, 40, 30] == pytest.approx(0.5, abs=0.01)
