"""The papers' methods on the thesis's own images, held to its figures."""

import numpy as np
import pytest

import napari_texseg as ts
from benchmarks.papers import mosaics
from benchmarks.papers.mosaics import HSIAO, Mosaics, wrong
from napari_texseg.stages.solvers import RHZ, Peleg


@pytest.fixture(scope="module")
def images(cases):
    return Mosaics.of(cases("usc"))


def test_table_3_1(images):
    right = mosaics.right_by_region(images.eight, HSIAO.but(solver=Peleg(iterations=0)))
    np.testing.assert_allclose(right, [76.6, 88.1, 78.6, 66.1, 37.3], atol=3)


@pytest.mark.parametrize(
    ("solver", "labelled", "published"),
    [
        (Peleg(iterations=0), True, 3.12),
        (RHZ(iterations=50), True, 2.4),
        (Peleg(iterations=50), True, 2.06),
        (Peleg(iterations=0), False, 3.68),
        (Peleg(), False, 2.5),
        (Peleg(threshold=0.005), False, 2.67),
        (Peleg(threshold=0.01), False, 2.74),
    ],
)
def test_hsiao_on_mosaic_1(images, solver, labelled, published):
    assert wrong(images.first, HSIAO.but(solver=solver), labelled) <= published


@pytest.mark.parametrize(("labelled", "published"), [(True, 3.5), (False, 3.02)])
def test_hsiao_on_our_rebuilding_of_mosaic_2(images, labelled, published):
    quadrants = wrong(images.second, HSIAO, labelled)
    assert quadrants <= published
    assert quadrants < wrong(images.second, mosaics.PLAIN_WINDOW, labelled)


@pytest.mark.parametrize(("threshold", "published"), [(0.005, 8.5), (0.01, 7.0)])
def test_thresholds_leave_as_little_undecided_as_in_table_6_1(images, threshold, published):
    planes = mosaics.features(images.first)
    probabilities = ts.classify(planes, ts.cluster(planes, 4))
    assert published / 2 < mosaics.undecided(probabilities, threshold) <= published


def test_the_features_are_in_the_units_of_table_5_1(images):
    grass = mosaics.features(images.first)[:, images.first.truth == 1]
    np.testing.assert_allclose(grass.mean(axis=1), [2186, 353, 1381, 420], rtol=0.06)


def test_coleman_and_andrews_count_is_the_peak_of_their_curve(images):
    curve = ts.class_count_curve(mosaics.features(images.first))
    assert ts.segment(images.first.image, method="hsiao").max() == max(curve, key=curve.get) == 2


@pytest.mark.parametrize("labelled", [True, False])
def test_laws_on_mosaic_1(images, labelled):
    assert wrong(images.first, ts.METHODS["laws"], labelled) <= 10


@pytest.mark.parametrize("labelled", [True, False])
def test_schwartz_on_mosaic_1(images, labelled):
    method = ts.METHODS["schwartz"]
    alone = method.but(solver=method.solver.but(energy="data only"))
    error = wrong(images.first, method, labelled)
    assert error <= 50
    assert error < wrong(images.first, alone, labelled)
