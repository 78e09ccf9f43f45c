"""What the default method promises, on our own scenes and on the benchmark cases."""

import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree
from sklearn.metrics import roc_auc_score

import napari_texseg as ts
from benchmarks import variations
from benchmarks.cases import error, paint_strokes
from tests.scenes import agreement, grain, halves

MOSAIC = ts.samples.load("mosaic")


@pytest.fixture(scope="module")
def model():
    return ts.fit(MOSAIC.image, MOSAIC.strokes)


@pytest.mark.parametrize(
    ("suite", "target"),
    [
        ("usc", 8),
        ("prague", 3.8),
        ("prague-colour", 0.5),
        ("outex", 2),
        ("steel", 13),
        ("histology", 9),
        ("coating", 7),
        ("em", 15),
    ],
)
def test_benchmark_errors(cases, suite, target):
    errors = [error(ts.segment(c.image, c.strokes, **c.reading), c) for c in cases(suite)]
    assert np.mean(errors) <= target


def test_prototype_images_teach_the_mosaics(cases):
    errors = []
    for case in cases("prague"):
        paint = [each.strokes for each in variations.prototypes(case)]
        errors.append(error(ts.fit(case.prototypes, paint).predict(case.image), case, painted=True))
    assert np.mean(errors) <= 4


def test_two_steel_images_teach_the_other_six(cases):
    steel, errors = list(cases("steel")), []
    for start in (0, 2, 4):
        pair = steel[start : start + 2]
        model = ts.fit([case.image for case in pair], [case.strokes for case in pair])
        others = steel[:start] + steel[start + 2 :]
        errors += [error(model.predict(case.image), case, painted=True) for case in others]
    assert np.mean(errors) <= 18


def test_thin_lines_and_large_regions_get_their_own_sizes(model):
    y, x = np.indices((256, 256))
    truth = 1 + (((y + x // 5) % 37 < 5) | ((x + y // 7) % 41 < 5))
    image = grain(truth.shape, 1) - 70.0 * (truth == 2)
    strokes = paint_strokes(truth, 3, seed=0)
    thin = ts.fit(image, strokes)
    assert thin.method.solver.region_size < 30 < model.method.solver.region_size
    assert agreement(thin.predict(image), truth) > 0.9  # all background would be 0.76


@pytest.mark.parametrize("seed", range(3))
def test_faint_grain_boundaries_are_kept(seed):
    random = np.random.default_rng(seed)
    pixels = np.indices((400, 400)).transpose(1, 2, 0)
    grains = KDTree(random.uniform(0, 400, (25, 2))).query(pixels)[1]
    truth = 1 + (ndimage.morphological_gradient(grains, 5) > 0)
    image = 0.6 * grain(truth.shape, 1.2, seed) + random.normal(0, 10, 25)[grains] - 60 * truth
    found = ts.segment(image, paint_strokes(truth, 4, seed)) == 2
    assert np.sum(found & (truth == 2)) > 0.5 * np.sum(found | (truth == 2))


@pytest.mark.parametrize("seed", range(3))
def test_two_finely_mixed_phases_under_uneven_light(seed):
    random = np.random.default_rng(seed)
    truth = 1 + (ndimage.gaussian_filter(random.standard_normal((384, 384)), 3) > 0)
    light = np.linspace(0, 60, 384) + random.normal(0, 15, truth.shape)
    image = ndimage.gaussian_filter(50.0 * truth, 1) + light
    assert agreement(ts.segment(image, paint_strokes(truth, 4, seed)), truth) > 0.85


def test_the_controls_override_the_choices():
    default = ts.METHODS["default"]
    borders = []
    for size in (2, 100):
        method = default.but(
            solver=default.solver.but(region_size=size),
            classifier=default.classifier.but(grain_weight=0.4),
        )
        fitted = ts.fit(MOSAIC.image, MOSAIC.strokes, method=method)
        assert fitted.method == method
        borders.append(np.count_nonzero(np.diff(fitted.predict(MOSAIC.image))))
    assert borders[0] > 1.2 * borders[1]


def test_paint_keeps_its_class_even_where_it_is_wrong():
    image, strokes, _ = halves()
    strokes[5, 40:50] = 2
    np.testing.assert_array_equal(ts.segment(image, strokes)[strokes > 0], strokes[strokes > 0])


def test_a_correction_fixes_its_surroundings():
    image, strokes, _ = halves((160, 256))
    patch = np.s_[50:130, 70:128]  # a second look of class 1, which is more like class 2
    image[50:130, 70:150] = grain(image.shape, 3.5, 7)[50:130, 70:150]
    assert np.mean(ts.segment(image, strokes)[patch] == 1) < 0.3
    strokes[60:120, 90:98] = 1
    assert np.mean(ts.segment(image, strokes)[patch] == 1) > 0.9


@pytest.mark.parametrize(("gain", "offset"), [(0.6, 0), (1.4, 0), (1, 40)])
@pytest.mark.parametrize("part", [np.s_[:, :], np.s_[:200, :300]], ids=["whole", "another mix"])
def test_another_exposure(model, gain, offset, part):
    image = MOSAIC.image[part]
    assert agreement(model.predict(image * float(gain) + offset), model.predict(image)) > 0.95


def test_training_images_of_different_exposures_are_brought_together():
    image, strokes, _ = halves()
    other, _, truth = halves(seed=4)
    model = ts.fit([image * 1.0, other * 0.5], [strokes, strokes])
    bright, dim = model.learned.exposures.corrections[:, 1:]
    assert np.mean(dim - bright) == pytest.approx(np.log(2), abs=0.05)
    assert (dim - bright > np.log(1.5)).all()
    assert agreement(model.predict(other * 0.5), truth) > 0.95


def test_doubt_marks_the_errors(model):
    labels, probabilities = model.predict(MOSAIC.image), model.predict_proba(MOSAIC.image)
    np.testing.assert_array_equal(probabilities.argmax(axis=0) + 1, labels)
    doubt, wrong = 1 - probabilities.max(axis=0).ravel(), (labels != MOSAIC.truth).ravel()
    assert roc_auc_score(wrong, doubt) > 0.9
    assert abs(doubt.mean() - wrong.mean()) < 0.05
