import numpy as np
from scipy import stats
from scipy.spatial.distance import cdist

from napari_texseg.stages.classifiers.batches import View
from napari_texseg.stages.classifiers.landmarks import Landmarks
from napari_texseg.stages.classifiers.looks import classes_of, looks_of
from napari_texseg.stages.classifiers.student import Students
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.gaussian import Moments
from tests.stages.plain import noise


def samples_of(*groups):
    classes = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    ids, cells = tuple(range(1, len(groups) + 1)), np.zeros((len(classes), 3), int)
    return Samples(ids, np.float32(np.concatenate(groups)), classes, 0 * classes, cells)


def test_surprise_is_students_t():
    values = noise((900, 6)) @ (np.eye(6) + 0.3) + 5
    students = Students.of(Moments.of(samples_of(values)), np.zeros(6))
    covariance = np.cov(values.T) + 0.004 * np.diag(values.var(axis=0, ddof=1))
    points = np.float32(3 * noise((7, 301), 1))
    expected = -stats.multivariate_t(values.mean(axis=0), covariance, 8).logpdf(
        2 * points[1:].T + 1
    )
    (found,) = students.surprise(points, View.of(np.arange(1, 7), 2, 1))
    np.testing.assert_allclose(found - found[0], expected - expected[0], atol=1e-3)


def test_landmarks_score_by_likeness_and_learn_a_ring():
    values = noise((2000, 2))
    inside = np.hypot(*values.T) < 1.2
    landmarks = Landmarks.fit(values, inside.astype(int), np.ones(len(values)))
    scores = landmarks.scores(np.float32(values.T), View.of(np.arange(2)))
    distances = cdist(landmarks.points * landmarks.scale, values * landmarks.scale, "sqeuclidean")
    np.testing.assert_allclose(scores, landmarks.weights @ (1 / (1 + distances)), atol=1e-3)
    assert np.mean(scores.argmax(axis=0) == inside) > 0.95


def test_looks_part_a_class_and_grow_with_training():
    samples = samples_of(np.r_[noise((100, 3)) - 5, noise((60, 3), 1) + 5], noise((10, 3), 2))
    looks = looks_of(samples, np.arange(3), None)
    assert classes_of(looks).tolist() == [1, 1, 2]
    assert looks.counts.tolist() == [100, 60, 10]
    more = looks_of(samples_of(noise((7, 3)) + 5), np.arange(3), looks)
    assert more.counts.tolist() == [100, 67, 10]
