import numpy as np
import pytest
from scipy import ndimage

import napari_texseg as ts
from tests.stages.plain import assert_close, flat_windows, mean, noise


@pytest.mark.parametrize(("shape", "size"), [((40, 50), 3), ((40, 50), 4), ((12, 16, 18), 3)])
def test_planes_are_energies_of_the_neighbourhoods_principal_components(shape, size):
    image = ndimage.gaussian_filter(noise(shape), (0.5, 0.8, 1.3)[: len(shape)])
    neighbourhoods = flat_windows(image, size)
    covariance = np.cov(neighbourhoods.reshape(image.size, -1).T)
    masks = np.linalg.eigh(covariance).eigenvectors.T[::-1][:6]
    family = ts.features.Eigenfilters(size=size, most=6, window=5)
    expected = [mean(abs(neighbourhoods @ mask), 5) for mask in masks]
    assert_close(ts.extract_features(image, family, normalise=False), expected, 1e-4)


def test_masks_of_another_size_are_refused():
    with pytest.raises(ValueError, match="not learned for"):
        ts.extract_features(noise((9, 9)), ts.features.Eigenfilters(masks=[[1, -1]]))
