"""The selection and the two projections of Hsiao's section 3.1."""

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.preprocessing import scale

import napari_texseg as ts
from napari_texseg.stages.reducers import Canonical, Principal, Stepwise
from tests.stages.plain import as_planes, assert_close, blobs, noise


def reduced(points, labels, reducer):
    planes = as_planes(points)
    labels = None if labels is None else labels.reshape(planes.shape[1:])
    return ts.reduce(planes, labels, reducer).reshape(-1, len(points)).T


def assert_same_axes(found, expected):
    """An axis has neither a fixed origin nor a fixed sign."""
    found, expected = found - found.mean(axis=0), expected - expected.mean(axis=0)
    assert_close(found * np.sign((found * expected).sum(axis=0)), expected, 5e-3)


def wilks_lambda(points, labels, chosen):
    def scatter(rows):
        return np.atleast_2d(np.cov(rows[:, chosen].T, bias=True)) * len(rows)

    within = sum(scatter(points[labels == label]) for label in np.unique(labels))
    return np.linalg.det(within) / np.linalg.det(scatter(points)) if chosen else 1


def stepwise(points, labels, most, enter=4.0, remove=3.9):
    """The chosen features, and whether any was dropped on the way."""
    classes, chosen, dropped = len(np.unique(labels)), [], False

    def partial_f(feature):
        others = [other for other in chosen if other != feature]
        before, after = (wilks_lambda(points, labels, s) for s in (others, [*others, feature]))
        return (before / after - 1) * (len(points) - classes - len(others)) / (classes - 1)

    while len(chosen) < min(most, points.shape[1]):
        best = max(set(range(points.shape[1])) - set(chosen), key=partial_f)
        if partial_f(best) < enter:
            break
        chosen.append(best)
        while partial_f(worst := min(chosen, key=partial_f)) < remove:
            chosen.remove(worst)
            dropped = True
    return chosen, dropped


def test_principal_components_equal_scikit_learns():
    points, _ = blobs()
    assert_same_axes(
        reduced(points, None, Principal()), PCA(3).fit_transform(scale(points.astype(float)))
    )


@pytest.mark.parametrize("components", [None, 1])
def test_canonical_discriminants_equal_scikit_learns(components):
    points, labels = blobs()
    expected = LinearDiscriminantAnalysis(n_components=components).fit_transform(points, labels)
    assert_same_axes(reduced(points, labels, Canonical(components=components)), expected)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("most", [3, 20])
def test_stepwise_selection_follows_wilks_lambda(seed, most):
    points, labels = blobs(seed=seed)
    points = np.hstack([noise((750, 4), seed + 10), points])
    chosen, _ = stepwise(points.astype(float), labels, most)
    np.testing.assert_array_equal(reduced(points, labels, Stepwise(most=most)), points[:, chosen])


def test_stepwise_selection_drops_a_feature_that_later_ones_explain():
    labels = np.repeat([1, 2], 500)
    points = noise((1000, 3)) + np.float32(np.outer(labels, [1, 1, 0]))
    points[:, 2] = points[:, 0] + points[:, 1] + 0.7 * points[:, 2]
    chosen, dropped = stepwise(points.astype(float), labels, 8)
    assert dropped
    np.testing.assert_array_equal(reduced(points, labels, Stepwise()), points[:, chosen])


def test_reducers_in_turn():
    points, labels = blobs()
    first, second = Stepwise(most=3), Canonical()
    expected = reduced(reduced(points, labels, first), labels, second)
    assert_close(reduced(points, labels, [first, second]), expected)


@pytest.mark.parametrize("reducer", [Stepwise(), Canonical()], ids=lambda stage: stage.kind)
def test_those_that_need_labels_say_so(reducer):
    with pytest.raises(ValueError, match="needs labels"):
        reduced(blobs()[0], None, reducer)
