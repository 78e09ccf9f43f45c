import numpy as np
from scipy.stats import multivariate_normal
from sklearn.neighbors import NearestCentroid

import napari_texseg as ts
from tests.stages.plain import as_planes, blobs

POINTS, LABELS = blobs()


def probabilities(classifier):
    found = ts.classify(as_planes(POINTS), LABELS.reshape(-1, 25), classifier)
    return found.reshape(3, -1)


def test_bayes_is_equations_4_19_to_4_22():
    groups = [POINTS[label == LABELS] for label in (1, 2, 3)]
    densities = np.array([multivariate_normal(g.mean(0), np.cov(g.T)).pdf(POINTS) for g in groups])
    found = probabilities(ts.classifiers.Bayes())
    np.testing.assert_allclose(found, densities / densities.sum(axis=0), atol=1e-3)


def test_centroid_equals_scikit_learns():
    expected = NearestCentroid().fit(POINTS, LABELS).predict(POINTS)
    np.testing.assert_array_equal(probabilities(ts.classifiers.Centroid()).argmax(0) + 1, expected)
