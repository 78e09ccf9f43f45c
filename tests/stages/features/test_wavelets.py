import numpy as np
import pytest
import pywt

import napari_texseg as ts
from tests.stages.plain import assert_close, noise, windows


def energies(image, wavelet, levels, window):
    """Each window is transformed by itself, as Schwartz and Pedrini do."""
    smooth, planes = windows(image, window), []
    for _ in range(levels):
        smooth, details = pywt.dwt2(smooth, wavelet, "periodization")
        planes += [np.square(band).mean(axis=(2, 3)) for band in details]
    return np.array(planes)


@pytest.mark.parametrize(
    ("wavelet", "levels", "window"),
    [("db2", 2, 8), ("haar", 3, 8), ("db4", 2, 16), ("sym4", 1, 7), ("bior2.2", 2, 11)],
)
def test_equals_a_transform_of_every_window(wavelet, levels, window):
    image = noise((21, 34))
    family = ts.features.Wavelets(wavelet=wavelet, levels=levels, window=window)
    expected = energies(image, wavelet, levels, window)
    assert_close(ts.extract_features(image, family, normalise=False), expected)
    logarithms = ts.extract_features(image, family.but(logarithm=True), normalise=False)
    assert_close(np.exp(logarithms), expected)


@pytest.mark.parametrize(
    ("settings", "message"), [({"wavelet": "morl"}, "discrete"), ({"levels": 4}, "at least 16")]
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        ts.features.Wavelets(**settings)
