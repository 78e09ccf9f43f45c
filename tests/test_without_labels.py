"""The default method, with no strokes."""

import numpy as np
import pytest
from skimage import data

import napari_texseg as ts
from benchmarks.cases import Case, matched_error
from tests.scenes import agreement, grain, halves


def wrong(labels, truth):
    return matched_error(labels, Case("", "", truth, truth, 0 * truth))


@pytest.mark.parametrize(
    ("suite", "given", "most"),
    [("outex", True, 3), ("prague", True, 10), ("prague", False, 15), ("usc", True, 20)],
)
def test_the_mosaics(cases, suite, given, most):
    errors = []
    for case in cases(suite):
        count = len(np.unique(case.truth[case.truth > 0])) if given else None
        errors.append(matched_error(ts.segment(case.image, n_classes=count), case))
    assert np.mean(errors) <= most


@pytest.mark.parametrize("shape", [(96, 128), (200, 256), (1100, 900), (40, 64, 96)])
def test_it_finds_the_count(shape):
    image, _, truth = halves(shape)
    assert wrong(ts.segment(image), truth) < 4


def test_one_texture_is_one_class():
    with pytest.warns(UserWarning, match="Only 1 class"):
        assert np.unique(ts.segment(grain((400, 400), 1))).tolist() == [1]


def test_scattered_patches_of_one_texture_are_one_class():
    y, x = np.indices((512, 512)) % 64 - 32
    truth = 1 + (np.hypot(y, x) < 20)
    image = np.where(truth == 1, grain(truth.shape, 0.5), grain(truth.shape, 2))
    assert wrong(ts.segment(image, n_classes=2), truth) < 8


def test_objects_are_found_in_spite_of_uneven_light():
    found = ts.segment(data.coins(), n_classes=2)
    centres = [(54, 45), (52, 215), (124, 205), (195, 102), (263, 172), (268, 358)]
    between = [(10, 10), (88, 180), (160, 20), (228, 330), (298, 10)]
    assert {found[at] for at in centres} == {2}
    assert {found[at] for at in between} == {1}


@pytest.mark.parametrize("count", [2, 5, 9, 16, 40])
def test_it_gives_the_count_asked_for(count):
    found = ts.segment(ts.samples.load("mosaic").image, n_classes=count)
    assert np.unique(found).tolist() == list(range(1, count + 1))


def test_the_same_image_gives_the_same_labels():
    image = ts.samples.load("shapes").image
    np.testing.assert_array_equal(ts.segment(image), ts.segment(image.copy()))


def test_what_it_finds_is_a_model_for_other_images():
    (first, _, _), (second, _, _) = halves((200, 256)), halves((200, 256), seed=5)
    model = ts.fit(first, n_classes=2)
    assert agreement(model.predict(second[:, ::-1])[:, ::-1], model.predict(first)) > 0.96
