"""Hsiao's chapter 5, Ohlander's splitting, and the coarse stage of Schwartz and Pedrini."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

import napari_texseg as ts
from napari_texseg.stages.clusterers import Coarse, Forgy, Ohlander
from napari_texseg.stages.clusterers.kmeans import kmeans
from tests.stages.plain import blobs, noise


def quarters(shape=(64, 80), blur=0.0, spread=0.5):
    """Three noisy feature planes with another mean in each quarter, and the quarters' ids."""
    y, x = np.indices(shape)[-2:]
    truth = 2 * (y >= shape[-2] // 2) + (x >= shape[-1] // 2)
    means = np.float32([[0, 3, 0, 3], [0, 0, 300, 300], [1, 0, 0, 4]])
    scales = np.float32([1, 100, 1]).reshape(3, *[1] * len(shape))
    planes = means[:, truth] + spread * scales * noise((3, *shape))
    return ndimage.gaussian_filter(planes, blur, axes=(-2, -1)), truth + 1


def grid_points(planes, step):
    points = planes[:, *[slice(None, None, step)] * (planes.ndim - 1)].reshape(len(planes), -1).T
    return (points - points.mean(axis=0, dtype=float)) / points.std(axis=0, dtype=float)


def ball_hall(points, count):
    """The mean, then the points in their order that lie a standard deviation from all seeds."""
    seeds, deviation = [points.mean(axis=0)], np.sqrt(points.var(axis=0).sum())
    for point in points:
        if len(seeds) < count and cdist([point], seeds).min() >= deviation:
            seeds.append(point)
    assert len(seeds) == count
    return np.array(seeds)


def forgy(points, seeds):
    labels = cdist(points, seeds).argmin(axis=1)
    while True:
        seeds = [points[labels == k].mean(0) if k in labels else s for k, s in enumerate(seeds)]
        before, labels = labels, cdist(points, seeds).argmin(axis=1)
        if (labels == before).all():
            return labels


def beta(points, labels):
    """Equations 5.5 to 5.9."""
    clusters = [points[labels == label] for label in np.unique(labels)]
    shifts = [cluster.mean(axis=0) - points.mean(axis=0) for cluster in clusters]
    between = np.mean([np.outer(shift, shift) for shift in shifts], axis=0)
    within = np.mean([np.cov(cluster.T, bias=True) for cluster in clusters], axis=0)
    return np.trace(between) * np.trace(within)


@given(st.integers(1, 7), st.integers(2, 6))
def test_kmeans(features, count):
    points, _ = blobs(features=features)
    seeds = points[::97][:count]
    found, expected = kmeans(points.T, seeds), forgy(points.astype(float), seeds)
    np.testing.assert_array_equal(found.labels, expected)
    assert found.inertia == pytest.approx(np.square(points - found.centres[expected]).sum(), 1e-4)


def test_an_emptied_cluster_keeps_its_centre():
    found = kmeans(np.float32([[0, 1, 10, 11]]), np.array([[0], [100], [10]]))
    np.testing.assert_array_equal(found.centres, [[0.5], [100], [10.5]])


@pytest.mark.parametrize("shape", [(64, 80), (12, 32, 40)])
@pytest.mark.parametrize("count", [2, 4])
def test_forgy_from_ball_hall_seeds(shape, count):
    planes, _ = quarters(shape, spread=1)
    points, expected = grid_points(planes, 4), np.zeros(shape, int)
    grid = expected[*[slice(None, None, 4)] * len(shape)]
    grid[...] = 1 + forgy(points, ball_hall(points, count)).reshape(grid.shape)
    np.testing.assert_array_equal(ts.cluster(planes, count, Forgy()), expected)


def test_forgy_goes_on_when_ball_hall_runs_out_of_seeds():
    assert len(np.unique(ts.cluster(quarters()[0], 12, Forgy()))) == 1 + 12


def test_coleman_and_andrews_curve():
    planes, _ = quarters(spread=1)
    points, curve = grid_points(planes, 4), ts.class_count_curve(planes)
    assert list(curve) == list(range(2, 17))
    for count in range(2, 7):
        expected = beta(points, forgy(points, ball_hall(points, count)))
        assert curve[count] == pytest.approx(expected, 1e-4)
    assert ts.cluster(planes, None, Forgy()).max() == max(curve, key=curve.get)


@pytest.mark.parametrize(("window", "step"), [(8, 2), (5, 3), (4, 4)])
def test_the_coarse_stage_labels_pixels_whose_windows_agree(window, step):
    planes, _ = quarters(blur=2)
    points = grid_points(planes, step)
    starts = (points[np.random.default_rng(s).choice(len(points), 4, False)] for s in range(10))
    best = min(
        (forgy(points, start) for start in starts),
        key=lambda labels: sum(
            points[labels == k].var(0).sum() * sum(labels == k) for k in {*labels}
        ),
    )
    histogram = np.zeros((4, 64, 80), int)
    centres = itertools.product(range(0, 64, step), range(0, 80, step))
    for label, (y, x) in zip(best, centres, strict=True):
        top, left = y - window // 2, x - window // 2
        histogram[label, max(top, 0) : top + window, max(left, 0) : left + window] += 1
    expected = np.where((histogram > 0).sum(axis=0) == 1, histogram.argmax(axis=0) + 1, 0)
    found = ts.cluster(planes, 4, Coarse(window=window, step=step))
    np.testing.assert_array_equal(found == 0, expected == 0)
    assert adjusted_rand_score(found.ravel(), expected.ravel()) == 1


@pytest.mark.parametrize("shape", [(64, 80), (6, 32, 40)])
def test_ohlander_splits_until_every_region_has_one_mode(shape):
    planes, truth = quarters(shape, spread=0.2)
    assert adjusted_rand_score(ts.cluster(planes, None, Ohlander()).ravel(), truth.ravel()) == 1


def test_ohlander_parts_what_is_not_connected_unless_told_the_count():
    stripes = np.indices((60, 90))[1] // 30
    planes = 5 * np.float32(stripes == 1) + noise((1, 60, 90)) / 2
    for count, expected in ((None, stripes), (2, stripes == 1)):
        found = ts.cluster(planes, count, Ohlander())
        assert adjusted_rand_score(found.ravel(), expected.ravel()) == 1


def test_ohlander_leaves_one_mode_whole():
    assert (ts.cluster(noise((3, 100, 100)), None, Ohlander()) == 1).all()
