"""Hsiao's equations 4.4 to 4.17 and 4.23, and the thresholds of section 6.2."""

import itertools

import numpy as np
import pytest
from scipy import ndimage
from scipy.special import softmax

import napari_texseg as ts
from napari_texseg.stages.solvers import RHZ, Peleg, relaxation_update
from napari_texseg.stages.solvers.lattice import RUN
from tests.stages.plain import noise


def scene(shape, classes=3):
    scores = ndimage.gaussian_filter(noise((classes, *shape)), (0, *[1.5] * len(shape)))
    return softmax(3 * scores / scores.std() + noise(scores.shape, 1), axis=0)


def neighbours(p):
    """Each step to a neighbour, and those neighbours' probabilities: 0 beyond the edge."""
    for step in itertools.product((-1, 0, 1), repeat=p.ndim - 1):
        if any(step):
            yield np.array(step), ndimage.shift(p, (0, *np.negative(step)), order=0)


def ratios(p):
    """Equation 4.14. The joint probabilities are of the pairs that lie in the image."""
    flat = p.reshape(len(p), -1)
    joints = [flat @ theirs.reshape(len(p), -1).T for _, theirs in neighbours(p)]
    chance = np.outer(flat.mean(axis=1), flat.mean(axis=1))
    return np.array([joint / joint.sum() / chance for joint in joints])


def mutual_information(p):
    """Equations 4.6 to 4.8."""
    return np.log(ratios(p).clip(np.exp(-5), np.exp(5))) / 5


def weights(p, spacing):
    """1/8 or 1/26, and less for a neighbour that the spacing puts farther away."""
    nearness = [np.linalg.norm(step) / np.linalg.norm(step * spacing) for step, _ in neighbours(p)]
    return np.divide(nearness, sum(nearness))


def rhz(p, r, d, shares):
    """Equations 4.23 and 4.10."""
    q = sum(d[n] * np.tensordot(r[n], theirs, 1) for n, (_, theirs) in enumerate(neighbours(p)))
    return p * (1 + q) / (p * (1 + q)).sum(axis=0)


def peleg(p, r, d, shares):
    """Equations 4.15 to 4.17. A neighbour beyond the edge holds the overall shares."""
    total = 0
    for n, (_, theirs) in enumerate(neighbours(p)):
        s = p * np.tensordot(r[n], np.where(theirs.any(axis=0), theirs, shares), 1)
        total += d[n] * s / s.sum(axis=0)
    return total


SCHEMES = pytest.mark.parametrize(
    ("solver", "coefficients", "update"), [(RHZ, mutual_information, rhz), (Peleg, ratios, peleg)]
)


@SCHEMES
@pytest.mark.parametrize("threshold", [0, 0.05])
@pytest.mark.parametrize(
    ("shape", "spacing", "classes"),
    [
        ((30, 41), (1, 1), 2),
        ((30, 41), (1, 1), 5),
        ((9, 600), (1, 1), 16),
        ((30, 41), (1, 3), 3),
        ((7, 12, 15), (1, 1, 1), 3),
        ((7, 12, 15), (4, 1, 1), 4),
    ],
    ids=str,
)
def test_every_iteration(solver, coefficients, update, threshold, shape, spacing, classes):
    given, settings = scene(shape, classes), solver(iterations=5, threshold=threshold)
    p = np.where(given < threshold, 0, given).astype(float)
    p /= p.sum(axis=0)
    r, d = coefficients(p), weights(p, spacing)
    shares = p.mean(axis=tuple(range(1, p.ndim)), keepdims=True)
    np.testing.assert_allclose(ts.compatibilities(given, settings), r, rtol=1e-4, atol=1e-5)
    for step in ts.refine(given, settings, spacing=spacing):
        np.testing.assert_allclose(step.probabilities, p, atol=1e-4)
        np.testing.assert_array_equal(step.labels, step.probabilities.argmax(axis=0) + 1)
        p = update(p, r, d, shares)
    assert step.iteration == 5


@pytest.mark.parametrize("solver", [RHZ, Peleg])
def test_classes_that_never_meet(solver):
    stripes = np.indices((20, 30))[1] // 10
    given = np.float32(stripes == np.arange(3)[:, None, None])
    given[:, 5, 5] = 0, 0.4, 0.6
    *_, step = ts.refine(given, solver(threshold=0.01))
    np.testing.assert_allclose(step.probabilities.sum(axis=0), 1, atol=1e-5)
    assert np.count_nonzero(step.labels != stripes + 1) == 1


@SCHEMES
def test_pixels_that_become_decided_on_the_way(solver, coefficients, update):
    p = scene((20, 200)).astype(float)
    p[:, :, :100] = softmax([[[0]], [[-50]], [[-52]]], axis=0)
    r, shares = coefficients(p), p.mean(axis=(1, 2), keepdims=True)
    for step in ts.refine(p, solver(iterations=60)):
        np.testing.assert_allclose(step.probabilities, p, atol=2e-3)
        p = update(p, r, weights(p, 1), shares)
    assert not step.probabilities[1:, :, :80].any()


def test_runs_of_decided_pixels_are_never_visited(monkeypatch):
    given, visited, update = scene((40, 200)), [], relaxation_update._update
    given[:, :, 20:] = [[[0.98]], [[0.01]], [[0.01]]]

    def counting(field, out, runs, *rest):
        visited.append(len(runs) * RUN / given[0].size)
        update(field, out, runs, *rest)

    monkeypatch.setattr(relaxation_update, "_update", counting)
    for threshold in (0, 0.02):
        list(ts.refine(given, Peleg(iterations=1, threshold=threshold)))
    assert visited[0] >= 1
    assert visited[1] < 0.2
