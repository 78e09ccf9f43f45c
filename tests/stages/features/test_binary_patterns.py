import numpy as np
import pytest
from skimage.feature import local_binary_pattern

import napari_texseg as ts
from tests.stages.plain import assert_close, mean


@pytest.mark.parametrize(("points", "radius"), [(8, 1), (4, 1), (16, 2), (12, 1.5), (24, 3)])
@pytest.mark.parametrize("window", [1, 6, 15])
def test_equals_scikit_image(points, radius, window):
    image = np.random.default_rng(1).integers(0, 4096, (30, 41)).astype(np.uint16)
    # scikit-image sees black beyond the edge, where we mirror.
    mirrored = local_binary_pattern(np.pad(image, 3, "symmetric"), points, radius, "uniform")
    expected = [mean(mirrored[3:-3, 3:-3] == code, window) for code in range(points + 2)]
    family = ts.features.BinaryPatterns(points=points, radius=radius, window=window)
    assert_close(ts.extract_features(image, family), expected)


@pytest.mark.parametrize("level", [0, 0.1, 77, -3e8])
def test_a_flat_patch_has_one_pattern_at_any_brightness(level):
    planes = ts.extract_features(
        np.full((9, 9), level), ts.features.BinaryPatterns(), normalise=False
    )
    np.testing.assert_allclose(planes[8], 1, atol=1e-6)
