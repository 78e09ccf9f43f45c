from dataclasses import replace

import numpy as np
import pytest

from napari_texseg.stages.classifiers import Classifier, ClassModel
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.survey import Survey
from tests.stages import contract
from tests.stages.contract import Scene, assert_planes
from tests.stages.plain import assert_close, noise

classifier = contract.members(Classifier)


def costs_of(learned, features, survey=None):
    with contract.untouched(features.data):
        costs = learned.costs(features, survey or Survey())
    assert_planes(costs, (len(learned.moments.ids), *features.shape))
    return costs


@contract.grids
def test_it_tells_two_textures_apart(classifier, shape, spacing):
    scene = Scene.of(shape, spacing)
    features, samples = scene.described(classifier)
    with contract.untouched(samples.values):
        learned = classifier.adapted([scene]).learn(samples)
    assert scene.share_right(costs_of(learned, features).argmin(axis=0), features.cell) > 0.85


@pytest.mark.parametrize(
    "planes",
    [noise((3, 1, 1, 2)), noise((1, 2, 3, 5)), np.zeros((3, 1, 8, 8)), noise((1, 1, 8, 8))[[0, 0]]],
    ids=["two pixels", "one feature", "constant", "twins"],
)
def test_classes_of_one_pixel_on_degenerate_features(classifier, planes):
    scene = Scene.holding(planes)
    learned = classifier.learn(Samples.under(scene.painted, scene.image, (1, 2), 9))
    costs = costs_of(learned, scene.image).reshape(2, -1)
    if planes.any():
        assert costs[:, [0, -1]].argmin(axis=0).tolist() == [0, 1]


def test_masks(classifier):
    scene = Scene.of()
    scene = scene.masked(contract.without_top(scene.image.shape))
    features, samples = scene.described(classifier)
    learned = classifier.learn(samples)
    assert scene.share_right(costs_of(learned, features).argmin(axis=0), features.cell) > 0.85
    costs_of(learned, replace(features, valid=np.zeros(features.shape, bool)))


def test_given_the_survey_a_tile_needs_no_halo(classifier):
    features, samples = Scene.of().described(classifier)
    learned, survey = classifier.learn(samples), Survey()
    whole = costs_of(learned, features, survey)
    tile = costs_of(learned, contract.cropped(features, (0, 3, 5), (1, 20, 23)), survey)
    assert_close(tile, whole[..., 3:20, 5:23], 1e-4)


def test_it_learns_a_further_class(classifier):
    _, samples = Scene.of().described(classifier)
    first = classifier.learn(replace(samples, ids=(2, 9)))
    far = replace(samples.where(samples.classes == 0), ids=(5,))
    far = replace(far, values=far.values + 10 * samples.values.std(axis=0))
    learned = classifier.learn(far, first)
    assert learned.moments.ids == (2, 5, 9)
    for index, values in enumerate((samples.values[0], far.values[0], samples.values[-1])):
        assert costs_of(learned, contract.block(values.reshape(-1, 1, 1, 1))).argmin() == index


def test_threads_change_nothing(classifier):
    features, samples = Scene.of((1, 300, 600)).described(classifier)
    contract.assert_same_on_any_threads(lambda: costs_of(classifier.learn(samples), features))


def test_settings_and_what_was_learned_survive_json(classifier):
    features, samples = Scene.of().described(classifier)
    learned = classifier.learn(samples)
    for stage in (classifier, classifier.informed(learned)):
        contract.assert_declared(stage, Classifier)
    loaded = contract.through_json(learned, ClassModel)
    np.testing.assert_array_equal(costs_of(loaded, features), costs_of(learned, features))
