import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import Moments, mahalanobis
from tests.stages.plain import assert_close, blobs


def moments(points, labels):
    ids, classes = np.unique(labels, return_inverse=True)
    nowhere = np.zeros((len(points), 3), int)
    return Moments.of(Samples(tuple(ids.tolist()), points, classes, nowhere[:, 0], nowhere))


@pytest.mark.parametrize("shuffled", [False, True])
def test_means_and_covariances_are_equations_4_20_and_4_21(shuffled):
    points, labels = blobs()
    order = np.random.default_rng(0).permutation(750) if shuffled else np.arange(750)
    points, labels = points[order] + 1000, labels[order]
    found = moments(points, labels)
    groups = [points[labels == label].astype(float) for label in (1, 2, 3)]
    assert_close(found.means, [group.mean(axis=0) for group in groups], 1e-9)
    assert_close(found.covariances, [np.cov(group.T) for group in groups], 1e-6)


@given(st.integers(1, 749))
def test_statistics_add_up(cut):
    points, labels = blobs()
    whole = moments(points, labels)
    added = moments(points[cut:], labels[cut:]) + moments(points[:cut], labels[:cut])
    assert added.ids == whole.ids
    for name in ("counts", "means", "scatters"):
        assert_close(getattr(added, name), getattr(whole, name), 1e-6)


@given(st.integers(1, 20))
def test_mahalanobis(features):
    points, labels = blobs(features=features)
    found = moments(points, labels)
    expected = [
        cdist(points, [mean], "mahalanobis", VI=np.linalg.inv(covariance))[:, 0] ** 2
        for mean, covariance in zip(found.means, found.covariances, strict=True)
    ]
    np.testing.assert_allclose(
        mahalanobis(points.T, found.means, found.covariances), expected, rtol=2e-3, atol=1e-4
    )
